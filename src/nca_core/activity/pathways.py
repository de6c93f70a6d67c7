"""The regulators whose targets carry a pathway's change."""

import numpy as np
import pandas as pd

from nca_core.names import find_names

MOST_CARRIERS = 3
FEWEST_GENES = 3
BEYOND_CHANCE = 3
"""A regulator's share must lie this many standard deviations above that of random targets."""
_COLUMNS = ["pathway", "regulator", "share", "n_genes", "genes"]


def carriers(
    pathways: pd.DataFrame,
    members: pd.DataFrame,
    changes: pd.DataFrame,
    regulators: pd.DataFrame,
    targets: pd.DataFrame,
) -> pd.DataFrame:
    """For each pathway that was called, up to three called regulators, the main one first.

    `pathways`, `members` and `changes` are the contrasts, edges and target changes of a fit with
    a prior of pathways. `regulators` and `targets` are the contrasts and edges of a fit of the
    same study with a prior of regulators.

    A gene gives a pathway its weight times its change. `share` is the part of all that supports
    the pathway which comes from `genes`: the regulator's targets that moved as it would move them.
    """
    labels = list(pathways.columns[: list(pathways.columns).index("regulator")])
    keys = [name for name in ("cell_type", "contrast", "group") if name in labels]
    called = dict(list(_called(regulators).groupby(keys, sort=False, dropna=False)))
    sets = dict(list(members.groupby("source", sort=False)))
    # Half of a regulator's targets would move its way by chance.
    chance = targets["source"].value_counts() / (2 * targets["target"].nunique())
    codes, genes = pd.factorize(targets["target"])
    rows = pd.Series(find_names(changes.index, genes)[codes], targets.index)
    targets = targets.assign(row=rows)[rows >= 0]

    found = []
    for at, (key, comparison) in enumerate(pathways.groupby(keys, sort=False, dropna=False)):
        if key not in called:
            continue
        change = np.nan_to_num(changes.iloc[:, at].to_numpy(float))
        way = targets["source"].map(called[key].set_index("regulator")["score"])
        moved = targets[way * targets["strength"] * change[targets["row"]] > 0]
        for pathway in _called(comparison).to_dict("records"):
            own, support = sets[pathway["regulator"]], np.zeros(len(change))
            places = changes.index.get_indexer(own["target"])
            support[places[places >= 0]] = own["strength"].to_numpy()[places >= 0]
            support = (support * change * np.sign(pathway["score"])).clip(min=0)
            about = {name: pathway[name] for name in labels} | {"pathway": pathway["regulator"]}
            found += [about | row for row in _main_carriers(support, moved, chance, changes.index)]
    return pd.DataFrame(found, columns=labels + _COLUMNS)


def _called(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Without replicates nothing has an FDR, and the leads and their followers count."""
    called = (contrasts["fdr"] < 0.05) | contrasts["lead"]
    called |= contrasts["explained_by"].fillna("") != ""
    if "expressed" in contrasts:
        called &= contrasts["expressed"].astype("boolean").fillna(True).astype(bool)
    return contrasts[called]


def _main_carriers(
    support: np.ndarray, moved: pd.DataFrame, chance: pd.Series, genes: pd.Index
) -> list[dict[str, object]]:
    support = support / max(support.sum(), 1e-300)
    edges = moved.assign(share=support[moved["row"]]).query("share > 0")
    by_regulator = edges.sort_values("share", ascending=False, kind="stable").groupby("source")
    shares = by_regulator["share"].sum()[by_regulator.size() >= FEWEST_GENES]
    expected = chance[shares.index]
    z = (shares - expected) / np.sqrt(expected * (1 - expected) * (support @ support))
    carried = []
    for name in (shares - expected)[z > BEYOND_CHANCE].nlargest(MOST_CARRIERS).index:
        own = genes[by_regulator.get_group(name)["row"]]
        carried.append(
            {"regulator": name, "share": shares[name], "n_genes": len(own), "genes": ";".join(own)}
        )
    return carried
