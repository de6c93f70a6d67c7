"""What `fit` returns. Its diagnostics are computed when first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned, align, dense_rows
from nca_core.activity.diagnostics import regulator_table
from nca_core.activity.estimates import Estimates
from nca_core.activity.explanations import (
    determined_column,
    overlap_table,
    sign_evidence,
    target_contributions,
)
from nca_core.activity.fitting import Fitted
from nca_core.activity.leads import lead_table
from nca_core.activity.model import Model
from nca_core.activity.validation import PriorValidation, validate_aligned
from nca_core.arrays import Floats
from nca_core.checks import Check
from nca_core.errors import unknown
from nca_core.expression.study import Study, in_type
from nca_core.names import name_order
from nca_core.network.check import division_table
from nca_core.solvers.methods import METHODS
from nca_core.solvers.solution import Progress, Solution


def _shown() -> Any:
    """The report lies above this layer, and is loaded only when a fit is to be shown."""
    return import_module("nca_core.report.single")


@dataclass(eq=False, repr=False)
class Fit(Estimates):
    model: Model
    """The fitted strengths, for new samples: see `Model.apply`."""
    contrasts: pd.DataFrame | None
    """With `samples=`: each contrast's difference for each regulator, tested on the replicates."""
    notes: list[str]
    """What a reader of these results should know."""
    study: Study
    """The values and the design that were fitted, as `prepare` made them."""
    checks: list[Check]
    """The verdicts on the genes that matched, and on the comparisons."""
    markers: pd.DataFrame | None
    """For cells of several types: each type's regulators against the other types."""
    _fitted: Fitted
    replicate_activities: pd.DataFrame | None = None
    """With `samples=`: each replicate's activities, without the effects of blocks."""
    time_course: pd.DataFrame | None = None
    """With `samples=` and times: for each regulator, one test over all times."""

    @property
    def method(self) -> str:
        """The name of the method that was fitted."""
        return self.model.method

    @property
    def _aligned(self) -> Aligned:
        return self._fitted.aligned

    @property
    def _solution(self) -> Solution:
        return self._fitted.solution

    @cached_property
    def leads(self) -> pd.DataFrame:
        """The few regulators that explain each comparison; without any, each type or sample."""
        table = self.markers if self.contrasts is None else self.contrasts
        return super().leads if table is None else lead_table(table)

    @cached_property
    def target_changes(self) -> pd.DataFrame:
        """Each target's own difference in each comparison; without any, its log ratios."""
        if compared := self._fitted.compared:
            return compared.target_changes
        shown = self._fitted.shown
        rows = np.flatnonzero(np.diff(shown.modelled.pattern.gene_start))
        genes = shown.modelled.targets[rows].rename("gene")
        return pd.DataFrame(dense_rows(shown.values, rows), genes, shown.samples)

    @property
    def traits(self) -> pd.DataFrame | None:
        """With `samples=`: for each contrast of a trait, the samples used and their values."""
        return self._fitted.compared.traits if self._fitted.compared else None

    @property
    def trajectories(self) -> pd.DataFrame | None:
        """For cells: each regulator's activity in stretches along a trait, such as pseudotime."""
        return self._fitted.trajectories

    @property
    def marker_changes(self) -> pd.DataFrame | None:
        """For cells: each target's own difference between each type and the others."""
        return self._fitted.markers.target_changes if self._fitted.markers else None

    def report(self, path: str | Path) -> Path:
        """Write the report, one HTML file that needs no other."""
        return _shown().write_report(self, path)

    def plot(
        self, name: str = "contrasts", regulators: Sequence[str] = (), comparison: str | None = None
    ) -> Any:
        """A matplotlib figure: contrasts, heatmap, profiles, targets, convergence or markers."""
        return _shown().figure_of(self, name, regulators, comparison)

    def _repr_html_(self) -> str:
        return _shown().notebook_view(self)

    @cached_property
    def p_values(self) -> pd.DataFrame | None:
        """As `Estimates.p_values`. A group with replicates has those of its test."""
        return self._as_tested(super().p_values, "p_value")

    @cached_property
    def fdr(self) -> pd.DataFrame | None:
        """As `Estimates.fdr`. A group with replicates has that of its test."""
        return self._as_tested(super().fdr, "fdr")

    @property
    def uncertainty(self) -> pd.DataFrame:
        """As `Estimates.uncertainty`. A group with replicates has the numbers of its test."""
        table, tested, keys = super().uncertainty, self._tested_groups, ["regulator", "sample"]
        if tested is None:
            return table
        replicated, table = table["sample"].isin(tested["sample"]).to_numpy(), table.set_index(keys)
        table[replicated] = tested.set_index(keys)[table.columns].reindex(table.index[replicated])
        return table.assign(replicated=replicated).reset_index()

    @cached_property
    def _tested_groups(self) -> pd.DataFrame | None:
        """If the columns are groups, the replicated comparison of each with its control."""
        if self.contrasts is None or not (self.study.options.average and self.study.has_controls):
            return None
        tested = self.contrasts[self.contrasts["replicated"]]
        if "cell_type" in tested:
            tested = tested.assign(group=list(map(in_type, tested["cell_type"], tested["group"])))
        # A group's first comparison is that with its control.
        tested = tested.drop_duplicates(["group", "regulator"])
        return tested.rename(columns={"group": "sample", "difference": "activity"})

    def _as_tested(self, table: pd.DataFrame | None, column: str) -> pd.DataFrame | None:
        if table is None or (tested := self._tested_groups) is None:
            return table
        found = tested.pivot(index="regulator", columns="sample", values=column)
        replicated = np.broadcast_to(table.columns.isin(found.columns), table.shape)
        return table.mask(replicated, found.reindex_like(table))

    def validate(self, seed: int = 0, progress: Progress = None) -> PriorValidation:
        """As `validate_prior`, on the values that the comparisons were tested on."""
        aligned = align(self._fitted.whole, self._aligned.prior, all_genes=True)
        return validate_aligned(aligned, seed=seed, progress=progress)

    def division(self) -> pd.DataFrame:
        """The NCA criteria that each regulator breaks, its part, and if pruning keeps it."""
        aligned = align(self._fitted.given, self._aligned.prior, all_genes=False)
        return division_table(aligned.modelled, len(aligned.samples))

    @property
    def average_cell(self) -> pd.DataFrame:
        """For a study of cells, the one that they are compared with, its genes named as fitted."""
        assert self.study.cells and self.translation
        average, names = self.study.cells.average, self.translation.names
        return average.assign(gene=average["gene"].map(pd.Series(names, self.translation.ids)))

    @property
    def summary(self) -> pd.DataFrame:
        """The size, error and convergence of the fit and of any other behind a test; the notes."""
        regulators = self.regulators
        counts = {
            "method": self.model.method,
            "kind": self.model.network.kind,
            "regulators in the prior": len(regulators),
            **{name: regulators[name].sum() for name in ("fitted", "identifiable", "oriented")},
        }
        rows = [*counts.items(), *self._fitted.facts(), *(("note", note) for note in self.notes)]
        return pd.DataFrame(rows, columns=["item", "value"], dtype=str)

    @cached_property
    def relative_error(self) -> float:
        """|E - AP|_F / |E|_F over the observed values of the modelled genes."""
        return self._solution.relative_error(self._aligned.values, self._aligned.modelled.pattern)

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
            confidence=pattern.confidence,
            strength=solution.strengths,
            standard_error=errors,
            sign=sign_evidence(pattern.sign, solution.strengths, errors),
        )

    def drivers(
        self, regulator: str | None = None, sample: Any = None, most: int | None = None
    ) -> pd.DataFrame:
        """The targets behind a regulator's activity in a sample, the strongest support first.

        By default it covers every regulator, each in the sample where its score is largest.
        `most` limits the targets of each regulator.
        """
        aligned = self._fitted.shown
        solution = replace(self._solution, activities=self.activities.to_numpy())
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
        return target_contributions(aligned, solution, edges, samples, most)

    @cached_property
    def overlaps(self) -> pd.DataFrame:
        """For each regulator, the five most alike: their shared targets and their similarity."""
        return overlap_table(self._aligned.modelled, self._solution.strengths)

    def to_anndata(self) -> Any:
        """As `Estimates.to_anndata`, with the table of regulators as var."""
        data = super().to_anndata()
        data.var = self.regulators.loc[data.var_names]
        return data

    def _edge_table(self, **columns: Any) -> pd.DataFrame:
        modelled = self._aligned.modelled
        pattern, place = modelled.pattern, np.argsort(name_order(modelled.targets))
        order = np.argsort(pattern.regulator * pattern.n_genes + place[pattern.gene])
        regulator, gene = pattern.regulator[order], pattern.gene[order]
        return pd.DataFrame(
            {"source": modelled.regulators[regulator], "target": modelled.targets[gene]}
            | {name: values[order] for name, values in columns.items()}
            | determined_column(self._solution, regulator),
            copy=False,
        )
