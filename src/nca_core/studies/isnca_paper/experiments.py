"""The fits to each configuration: figures 4 and 5, the shuffled control and shared regulators."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Ints
from nca_core.network.criteria import check_criteria
from nca_core.studies.isnca_paper.runs import Row, correlation, run_method, run_published
from nca_core.studies.isnca_paper.systems import Configuration, System
from nca_core.studies.isnca_paper.tables import DELTA, PUBLISHED, SEQUENTIAL
from nca_core.threads import one_blas_thread


def compare_fits(configuration: Configuration) -> Iterator[Row]:
    """Each method on the prior's network, and on the same with its genes' rows permuted."""
    case = configuration.case
    shuffled = replace(case, values=configuration.rng.permutation(case.values))
    for network, own in (("prior", case), ("shuffled", shuffled)):
        for inner in ("gnca_r", "robnca"):
            yield {"network": network, "method": PUBLISHED[inner], **run_published(own, inner)[0]}
        yield {"network": network, "method": SEQUENTIAL, **run_method(own, "isnca", restarts=1)}


def vary_delta(
    configuration: Configuration, first: Sequence[float], later: Sequence[float], rounds: int
) -> Iterator[Row]:
    """The paper's schedule, and those that change its first value or its later one."""
    schedules = {DELTA, *((d, DELTA[1]) for d in first), *((DELTA[0], d) for d in later)}
    run = partial(run_published, configuration.case, "robnca")
    _, one = run(rounds=1)
    two = {d: run((d, d), 2, one)[1] for d in {delta[0] for delta in schedules}}
    for delta in sorted(schedules):
        row, _ = run(delta, rounds, two[delta[0]])
        yield {"first": float(delta[0]), "later": float(delta[1]), **row}


def share_regulators(configuration: Configuration, regulators: int) -> Iterator[Row]:
    """How well the two parts' fits of a shared regulator agree, with and without the link."""
    case = replace(configuration.case, parts=_overlapping(configuration, regulators))
    _, independent = run_published(case, "gnca_r", rounds=1)
    row, linked = run_published(case, "gnca_r", after=independent)
    summary = {"shared": len(linked.shared), "error": row["error"], "diverged": row["diverged"]}
    for name, fit in (("linked", linked), ("independent", independent)):
        agreement = [correlation(*fit.copies(regulator)[1]) for regulator in fit.shared]
        summary[name] = np.mean(agreement) if agreement else np.nan
    yield summary


def _overlapping(configuration: Configuration, count: int) -> list[Ints]:
    """The parts, after up to `count` random regulators join the other one too and it complies."""
    case, joined = configuration.case, 0
    parts = list(case.parts)
    for regulator in configuration.rng.permutation(case.pattern.n_regulators):
        other = int(regulator in case.parts[0])
        wider = np.union1d(parts[other], [regulator])
        if check_criteria(case.pattern.select(wider)[0], case.values.shape[1]).compliant:
            parts[other], joined = wider, joined + 1
        if joined == count:
            break
    return parts


STUDIES: dict[str, Callable[..., Iterator[Row]]] = {
    "fits": compare_fits,
    "schedules": vary_delta,
    "sharing": share_regulators,
}


def run_study(
    study: str,
    settings: Mapping[str, Any],
    systems: list[System],
    size: int,
    seed: int,
    indices: Sequence[int],
    full_rounds: int,
) -> pd.DataFrame:
    """One of STUDIES, on the configurations with these numbers."""
    with one_blas_thread():
        return pd.DataFrame(
            {"condition": system.condition, "configuration": configuration.index, **row}
            for system in systems
            for configuration in system.configurations(size, seed, indices, full_rounds)
            for row in STUDIES[study](configuration, **settings)
        )
