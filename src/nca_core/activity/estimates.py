"""Activities with their uncertainty."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.single import SampleTest
from nca_core.errors import InputError
from nca_core.expression.statistics import benjamini_hochberg
from nca_core.genes.translation import Translation

Z_95 = 1.959964


@dataclass(eq=False, repr=False)
class Estimates:
    """Tables of regulators x samples. Only the anchored method has errors and p-values."""

    activities: pd.DataFrame
    """P, in log-ratio units."""
    scores: pd.DataFrame
    """Each activity over its uncertainty, for ranking regulators within a sample."""
    standard_errors: pd.DataFrame | None
    _own_p_values: pd.DataFrame | None
    """Those of a model of saved format 1, which keeps the ones that it always gave."""
    _test: SampleTest = field(kw_only=True)
    translation: Translation | None = field(default=None, kw_only=True)
    """How the ids were matched to the prior: see its `check()`, `table()` and `tables`."""

    @cached_property
    def p_values(self) -> pd.DataFrame | None:
        """Two-sided, that a regulator's targets moved no more than the sample's other genes."""
        if self.standard_errors is None or self._own_p_values is not None:
            return self._own_p_values
        return pd.DataFrame(self._test.p_values, *self.scores.axes, copy=False)

    @cached_property
    def fdr(self) -> pd.DataFrame | None:
        """False discovery rates within each sample, in which well-known regulators weigh more."""
        if self.standard_errors is None:
            return None
        if self._own_p_values is not None:
            return self._own_p_values.apply(benjamini_hochberg, raw=True)
        return pd.DataFrame(self._test.fdr, *self.scores.axes, copy=False)

    @cached_property
    def leads(self) -> pd.DataFrame:
        """The few regulators that explain each sample, with those that they account for."""
        return self._test.leads(self.fdr)

    @property
    def uncertainty(self) -> pd.DataFrame:
        """A row for each regulator and sample, with a 95% interval, a p-value and its FDR."""
        if self.standard_errors is None or self.p_values is None or self.fdr is None:
            raise InputError(
                "Only the anchored method gives intervals and p-values: the classical methods' "
                "would ignore that the strengths were fitted to the same data."
            )
        activity, error = (
            self.activities.to_numpy().ravel(),
            self.standard_errors.to_numpy().ravel(),
        )
        regulators, samples = self.activities.index, self.activities.columns
        return pd.DataFrame(
            {
                "regulator": np.repeat(regulators, len(samples)),
                "sample": np.tile(samples, len(regulators)),
                "activity": activity,
                "standard_error": error,
                "lower": activity - Z_95 * error,
                "upper": activity + Z_95 * error,
                "p_value": self.p_values.to_numpy().ravel(),
                "fdr": self.fdr.to_numpy().ravel(),
            }
        )

    def matrices(self) -> dict[str, pd.DataFrame]:
        names = ("activities", "scores", "standard_errors", "p_values", "fdr")
        return {name: table for name in names if (table := getattr(self, name)) is not None}

    def annotate(self, data: Any) -> None:
        """Store each table in the AnnData's obsm, as nca_activities, nca_scores and so on."""
        for name, table in self.matrices().items():
            by_sample = table.T
            if not data.obs_names.equals(table.columns):
                by_sample = by_sample.reindex(data.obs_names)
            data.obsm[f"nca_{name}"] = by_sample

    def to_anndata(self) -> Any:
        """An AnnData of samples x regulators: the activities in X, the other tables as layers."""
        import anndata

        layers = {name: table.to_numpy().T for name, table in self.matrices().items()}
        return anndata.AnnData(
            layers.pop("activities"),
            obs=pd.DataFrame(index=self.activities.columns.astype(str)),
            var=pd.DataFrame(index=self.activities.index),
            layers=layers,
        )


def labelled(regulators: pd.Index, samples: pd.Index, *matrices: Any) -> list[Any]:
    """Each array as a regulators x samples table, without a copy. None stays None."""
    index = regulators.rename("regulator")
    return [m if m is None else pd.DataFrame(m, index, samples, copy=False) for m in matrices]
