"""Each sample's own test and leads: those of a comparison without replicates."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nca_core.activity.leads import find_leads, lead_table, role_columns
from nca_core.activity.nulls import (
    LEVEL,
    Evidence,
    against_other_genes,
    beyond_scatter,
    two_sided,
    weighted_fdr,
)
from nca_core.activity.regulons import Regulons
from nca_core.arrays import Floats
from nca_core.solvers.methods import METHODS

if TYPE_CHECKING:
    from nca_core.activity.model import Model


@dataclass(eq=False, repr=False)
class SampleTest:
    """Nothing is computed until it is asked for. The results are regulators x samples."""

    model: "Model"
    values: Any
    """The model's genes x samples."""
    scores: pd.DataFrame
    expressed: Floats
    """As `find_leads` takes it."""

    @cached_property
    def p_values(self) -> Floats:
        along = beyond_scatter(self._evidence.z, self._trust) * np.sign(self._scores)
        return two_sided(np.fmax(along, 0))

    @cached_property
    def fdr(self) -> Floats:
        return weighted_fdr(self.p_values, self.model.unlearned.standing**2)

    def leads(self, fdr: pd.DataFrame | None) -> pd.DataFrame:
        """`fdr` is the one to show, if the method has one."""
        regulators, calls = self.scores.index, self.fdr < LEVEL
        roles = find_leads(self._evidence, calls, self.model.standing, self.expressed, self._trust)
        rows, columns = np.nonzero((roles.rank > 0) | (roles.explained_by >= 0))
        order = np.lexsort((-np.abs(self._scores[rows, columns]), columns))
        rows, columns = rows[order], columns[order]
        table = {
            "sample": self.scores.columns.to_flat_index()[columns],
            "regulator": regulators[rows],
            "score": self._scores[rows, columns],
            "fdr": np.nan if fdr is None else fdr.to_numpy()[rows, columns],
        }
        return lead_table(pd.DataFrame(table | role_columns(roles, regulators, rows, columns)))

    @cached_property
    def _scores(self) -> Floats:
        return self.scores.to_numpy()

    @cached_property
    def _trust(self) -> float:
        return float(getattr(self.model.parameters, "trust", 0))

    @cached_property
    def _evidence(self) -> Evidence:
        pattern, unlearned = self.model.network.pattern, self.model.unlearned
        # An anchored activity takes an unknown sign for activation, and so must its test.
        unsigned = np.zeros(pattern.n_regulators, bool)
        if METHODS[self.model.method].free_strengths:
            unsigned = pattern.regulator_sums(np.abs(pattern.sign)) == 0
        regulons = Regulons.of(pattern.matrix(unlearned.strengths), unsigned)
        direction = self._scores / unlearned.standing[:, None] if self._trust else self._scores
        return against_other_genes(self.values, None, regulons, direction, self._trust)


def held(values: Any) -> Any:
    """Values that later edits to the caller's table cannot reach."""
    return (
        values.copy("K") if isinstance(values, np.ndarray) and values.base is not None else values
    )
