"""The paper's two synthetic networks: figures 2 and 3, and the accuracy of linked parts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nca_core.arrays import replicate_rng
from nca_core.network.pattern import Pattern
from nca_core.studies.isnca_paper.runs import Case, Row, correlation, run_method, run_published
from nca_core.studies.isnca_paper.tables import GNCA_R, PUBLISHED, SEQUENTIAL, WHOLE
from nca_core.threads import one_blas_thread

ACTIVITIES = np.array([[0.2, 0.6, 1.0], [0.3, 1.0, 0.1], [1.0, 0.4, 0.2], [-0.5, -0.8, 0.6]])
"""A rise, a pulse, a decay and a late switch. The paper holds P fixed but does not give it."""


@dataclass(frozen=True)
class Toy:
    """`genes` lists each gene's regulators."""

    genes: tuple[tuple[int, ...], ...]
    parts: tuple[tuple[int, ...], ...]

    def instance(self, seed: int, index: int, full_rounds: int) -> Case:
        """Noiseless expression from standard normal strengths."""
        n_regulators = sum(map(len, self.parts))
        edges = [[r in regulators for r in range(n_regulators)] for regulators in self.genes]
        pattern = Pattern.from_matrix(edges)
        strengths = replicate_rng(seed, n_regulators, index).standard_normal(pattern.n_edges)
        values = pattern.matrix(strengths) @ ACTIVITIES[:n_regulators]
        return Case(values, pattern, [np.array(part) for part in self.parts], 1.0, full_rounds)


COMPLIANT = Toy(((0, 1), (0, 1), (0,), (1,)), ((0,), (1,)))
EXAMPLE_1 = Toy(((0, 1), (0,), (1,), (2,), (0, 2, 3), (1, 2), (1, 3)), ((0, 1), (2, 3)))


def run_toys(
    seed: int, instances: int, full_rounds: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The tables of figure 2, of figure 3, and of the profiles' accuracy."""
    first: list[Row] = []
    second: list[Row] = []
    accuracy: list[Row] = []
    with one_blas_thread():
        for index in range(instances):
            label = {"instance": index}
            fits = _against_whole(COMPLIANT.instance(seed, index, full_rounds))
            first += [label | row for row in fits]
            fits, profiles = _by_inner_method(EXAMPLE_1.instance(seed, index, full_rounds))
            second += [label | row for row in fits]
            accuracy += [label | row for row in profiles]
    return pd.DataFrame(first), pd.DataFrame(second), pd.DataFrame(accuracy)


def _against_whole(case: Case) -> list[Row]:
    return [
        {"method": GNCA_R, **run_published(case, "gnca_r")[0]},
        {"method": WHOLE, **run_method(case, "gnca_r", restarts=1)},
        {"method": SEQUENTIAL, **run_method(case, "isnca")},
    ]


def _by_inner_method(case: Case) -> tuple[list[Row], list[Row]]:
    runs = {inner: run_published(case, inner) for inner in PUBLISHED}
    fits = [{"method": PUBLISHED[inner], **row} for inner, (row, _) in runs.items()]
    linked = runs["gnca_r"][1].current.activities
    independent = run_published(case, "gnca_r", rounds=1)[1].current.activities
    profiles = [
        {
            "regulator": f"TF{r + 1}",
            "linked": correlation(planted, linked[r]),
            "independent": correlation(planted, independent[r]),
        }
        for r, planted in enumerate(ACTIVITIES)
    ]
    return [*fits, {"method": SEQUENTIAL, **run_method(case, "isnca")}], profiles
