"""What classical NCA's pruning discards from each configuration: tables 1 to 3."""

import numpy as np
import pandas as pd

from nca_core.network.criteria import prune
from nca_core.network.pattern import Pattern
from nca_core.studies.isnca_paper.systems import System


def prune_configurations(
    systems: list[System], size: int, seed: int, count: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each configuration's regulators and their fate, and its size before and after pruning."""
    members, sizes = [], []
    for system in systems:
        for configuration in system.configurations(size, seed, range(count)):
            case, numbers = configuration.case, np.arange(len(configuration.regulators))
            label = {"condition": system.condition, "configuration": configuration.index}
            kept = prune(case.pattern, case.values.shape[1], rng=configuration.rng)
            fates = {
                "regulator": system.prior.regulators[configuration.regulators],
                "n_targets": case.pattern.n_targets,
                "part": 1 + np.isin(numbers, case.parts[1]),
                "removed": ~np.isin(numbers, kept),
            }
            members.append(pd.DataFrame(label | fates))
            whole, pruned = _counts(case.pattern), _counts(case.pattern.select(kept)[0])
            sizes += [label | {"count": c, "isnca": whole[c], "pruned": pruned[c]} for c in whole]
    return pd.concat(members, ignore_index=True), pd.DataFrame(sizes)


def _counts(pattern: Pattern) -> dict[str, int]:
    return {
        "targets": pattern.n_genes,
        "regulators": pattern.n_regulators,
        "edges": pattern.n_edges,
    }


def size_ranges(sizes: pd.DataFrame) -> pd.DataFrame:
    """Table 1: the range of each count over the configurations."""
    lost = sizes.assign(removed=100 * (1 - sizes["pruned"] / sizes["isnca"]))
    ranges = lost.groupby(["condition", "count"], sort=False).agg(
        pruned_min=("pruned", "min"),
        pruned_max=("pruned", "max"),
        isnca_min=("isnca", "min"),
        isnca_max=("isnca", "max"),
        percent_removed_min=("removed", "min"),
        percent_removed_max=("removed", "max"),
    )
    return ranges.reset_index()


def removal_rates(members: pd.DataFrame) -> pd.DataFrame:
    """Tables 2 and 3: how often a regulator is pruned from the configurations that hold it."""
    rates = members.groupby(["condition", "regulator"], as_index=False).agg(
        n_targets=("n_targets", "first"),
        configurations=("removed", "size"),
        removed=("removed", "sum"),
    )
    rates["percent_removed"] = 100 * rates["removed"] / rates["configurations"]
    order = ["condition", "percent_removed", "n_targets", "regulator"]
    return rates.sort_values(order, ascending=[True, False, False, True], ignore_index=True)
