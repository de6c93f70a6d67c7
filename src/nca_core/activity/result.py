"""What `fit` returns. Its diagnostics are computed when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned
from nca_core.activity.diagnostics import regulator_table
from nca_core.activity.estimates import Estimates
from nca_core.activity.explanations import sign_evidence, target_contributions
from nca_core.activity.model import Model
from nca_core.arrays import Floats
from nca_core.errors import unknown
from nca_core.solvers.methods import METHODS
from nca_core.solvers.solution import Solution


@dataclass(eq=False, repr=False)
class Fit(Estimates):
    relative_error: float
    """|E - AP|_F / |E|_F over the observed values of the modelled genes."""
    model: Model
    contrasts: pd.DataFrame | None
    """With `samples=`: each contrast's difference for each regulator, tested on the replicates."""
    notes: list[str]
    """What a reader of these results should know."""
    _aligned: Aligned
    _solution: Solution

    def __repr__(self) -> str:
        n_regulators, n_samples = self.activities.shape
        return (
            f"Fit({self.model.method}: {n_regulators} regulators x {n_samples} samples, relative "
            f"error {self.relative_error:.4g}, {'' if self.converged else 'not '}converged)"
        )

    @property
    def history(self) -> Floats:
        """The objective after each iteration."""
        return self._solution.history

    @property
    def converged(self) -> bool:
        return bool(self._solution.converged)

    @property
    def diverged(self) -> bool:
        """Whether ISNCA's simultaneous update ran away. The result is then its best round."""
        return bool(self._solution.diverged)

    @property
    def outliers(self) -> list[Any]:
        """The samples that ROBNCA flags."""
        return self._aligned.samples[self._solution.outliers].tolist()

    @property
    def settings(self) -> dict[str, float]:
        """The weights that the method chose from the data."""
        return self._solution.settings

    @cached_property
    def regulators(self) -> pd.DataFrame:
        """A row for every regulator of the input, fitted or not."""
        return regulator_table(self._aligned, self._solution, METHODS[self.model.method])

    @cached_property
    def strengths(self) -> pd.DataFrame:
        """source, target and strength: A, each regulator's scaled to unit root mean square."""
        return self._edge_table(strength=self._solution.strengths)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The strengths with their errors, and whether the data contradicts or supplies a sign."""
        solution, pattern = self._solution, self._aligned.modelled.pattern
        errors = solution.strength_errors(self._aligned.values, pattern)
        return self._edge_table(
            prior_sign=np.where(pattern.sign == 0, np.nan, pattern.sign),
            strength=solution.strengths,
            standard_error=errors,
            sign=sign_evidence(pattern.sign, solution.strengths, errors),
        )

    def drivers(self, regulator: str | None = None, sample: Any = None) -> pd.DataFrame:
        """The targets behind a regulator's activity in a sample, the strongest support first.

        By default it covers every regulator, each in the sample where its score is largest.
        """
        aligned, solution = self._aligned, self._solution
        pattern = aligned.modelled.pattern
        edges = pattern.by_regulator
        if regulator is not None:
            edges = pattern.edges_of(aligned.modelled.locate([regulator], "drivers")[0])
        if sample is None:
            peaks = [np.nan_to_num(np.abs(row)).argmax() for row in self.scores.to_numpy()]
            samples = np.array(peaks)[pattern.regulator[edges]]
        elif sample in aligned.samples:
            samples = np.full(len(edges), aligned.samples.get_loc(sample))
        else:
            raise unknown("sample", sample, map(str, aligned.samples))
        return target_contributions(
            aligned, solution.strengths, solution.activities, edges, samples
        )

    def to_anndata(self) -> Any:
        """As `Estimates.to_anndata`, with the table of regulators as var."""
        data = super().to_anndata()
        data.var = self.regulators.loc[data.var_names]
        return data

    def _edge_table(self, **columns: Any) -> pd.DataFrame:
        modelled = self._aligned.modelled
        table = modelled.edges().drop(columns="weight").assign(**columns)
        order = np.lexsort((table["target"].to_numpy(str), modelled.pattern.regulator))
        return table.iloc[order].reset_index(drop=True)
