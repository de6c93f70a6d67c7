"""Running a method on a study: which values it is fitted to, and which of its fits is tested."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned, Named, align, named, pruned
from nca_core.activity.classical import solve_aligned, without_activity_constraints
from nca_core.activity.contrasts import Compared, by_type, compare
from nca_core.activity.leads import comparison_names, expression_of
from nca_core.activity.measured import Measured, as_measured, of_table
from nca_core.arrays import Bools, Floats
from nca_core.checks import Check
from nca_core.expression.study import Blind, Study
from nca_core.network.prior import Prior
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Estimated, Progress, Solution
from nca_core.threads import one_blas_thread

MARKER_COLUMNS = ["cell_type", "regulator", "difference", "fdr", "score", "n_targets"]
MARKER_COLUMNS += ["lead", "lead_rank", "explained_by", "indistinguishable"]
TRAJECTORY_COLUMNS = ["cell_type", "contrast", "regulator", "position", "cells", "activity"]


class Solved(NamedTuple):
    given: Named
    aligned: Aligned
    solution: Solution

    @property
    def determined(self) -> pd.Index:
        regulators = self.aligned.modelled.regulators
        return regulators[np.broadcast_to(self.solution.determined, len(regulators))]


@dataclass(frozen=True, eq=False)
class Fitted:
    given: Named
    aligned: Aligned
    solution: Solution
    """Those of the fit that is reported."""
    others: dict[str, Solved]
    """The further fits behind the tests, by what they serve."""
    shown: Aligned
    estimates: Estimated
    """The columns that get activities, and those."""
    compared: Compared | None
    markers: Compared | None
    checks: list[Check]
    expressed: Floats
    """For each fitted regulator: 0 if it has next to no reads anywhere, NaN if unknown, else 1."""
    trajectories: pd.DataFrame | None

    @property
    def whole(self) -> Named:
        """Values from which no gene was filtered."""
        return self.others["contrasts"].given if "contrasts" in self.others else self.given

    def facts(self) -> Iterator[tuple[str, Any]]:
        fits = {f"fit for the {name}: ": solved[1:] for name, solved in self.others.items()}
        for prefix, (aligned, solution) in ({"": (self.aligned, self.solution)} | fits).items():
            pattern = aligned.modelled.pattern
            facts = {
                "modelled genes": np.count_nonzero(np.diff(pattern.gene_start)),
                "samples": len(aligned.samples),
                "relative error": f"{solution.relative_error(aligned.values, pattern):.6g}",
                "iterations": len(solution.history),
                "converged": bool(solution.converged),
                **{name: f"{value:.6g}" for name, value in solution.settings.items()},
            }
            yield from ((prefix + name, value) for name, value in facts.items())


@dataclass(eq=False)
class Fitter:
    study: Study
    prior: Prior
    method: str
    options: Mapping[str, Any]
    prune: bool
    progress: Progress

    @one_blas_thread()
    def run(self) -> Fitted:
        """The tests need a fit that cannot tell the controls, and that one fit serves for all.

        The papers' methods are the exception, where they are given the genes that differ, limits on
        the activities, or criteria to meet. They are fitted as published, and again for the tests.
        """
        study, traits = self.study, METHODS[self.method]
        blinds = {"contrasts": study.blind(), "markers": study.blind_types()}
        tests = {name: self._blind_fit(blind) for name, blind in blinds.items() if blind}
        filtered = study.has_controls and study.options.filters(traits.uses_all_genes)
        free = without_activity_constraints(self.options) == self.options
        others = dict(tests)
        if tests and free and not filtered and traits.family == "general":
            main = others.pop(next(iter(tests)))
            shown = self._on_model(main, study.log_ratios)
            estimates = main.solution.projection().project(shown.modelled.pattern, shown.values)
            only = None
        else:
            values = study.log_ratios
            if filtered:
                values = values[study.selection(required=True).passes.any(axis=1)]
            main = self._published_fit(values)
            shown, only = main.aligned, main.determined
            estimates = main.solution.estimates(shown.values, shown.modelled.pattern)

        compared = markers = None
        if blind := blinds["contrasts"]:
            compared = self._compared(tests["contrasts"], blind, only)
            compared = compared if study.replicated else compared.only_ranked()
        if types := blinds["markers"]:
            markers = _as_markers(self._compared(tests["markers"], types, None, True))
        elif study.cells:
            nothing = pd.DataFrame(index=pd.Index([], name="gene"))
            markers = Compared(pd.DataFrame(columns=MARKER_COLUMNS), *[nothing] * 4)
        parts = blind.parts if blind else []
        checks = list(dict.fromkeys(check for part in parts for check in part.plan.checks))
        silent = self._silent.to_numpy().all(axis=1)
        expressed = expression_of(main.given.regulator_rows, silent)[main.aligned.fitted]
        along = self._trajectories(tests.get("contrasts"), compared) if study.cells else None
        return Fitted(*main, others, shown, estimates, compared, markers, checks, expressed, along)

    def _named(self, values: Any) -> Named:
        return named_in(self.study, values, self.prior)

    def _published_fit(self, values: Any) -> Solved:
        traits, given = METHODS[self.method], self._named(values)
        aligned = align(given, self.prior, traits.uses_all_genes)
        if self.prune:
            sheet = self.study.samples
            each_sample = sheet is not None and len(aligned.samples) == len(sheet)
            aligned = self._pruned(aligned, centred=each_sample and not self.study.relative)
        options = resolve_options(self.method, self.options)
        return Solved(given, aligned, solve_aligned(aligned, self.method, options, self.progress))

    def _blind_fit(self, blind: Blind) -> Solved:
        """It prunes whatever it must."""
        traits, given = METHODS[self.method], self._named(blind.values)
        aligned = align(given, self.prior, traits.uses_all_genes)
        if traits.family != "general":
            aligned = self._pruned(aligned, centred=True)
        options = resolve_options(self.method, without_activity_constraints(self.options))
        return Solved(given, aligned, solve_aligned(aligned, self.method, options, self.progress))

    def _pruned(self, aligned: Aligned, centred: bool) -> Aligned:
        """Centring takes one from the rank, which a subspace method needs for each regulator."""
        subspace = METHODS[self.method].family == "subspace"
        counted = replace(aligned, samples=aligned.samples[subspace and centred :])
        return replace(pruned(counted, subspace), samples=aligned.samples)

    def _on_model(self, solved: Solved, table: pd.DataFrame) -> Aligned:
        """Other columns of the genes that were fitted, in the rows of the model."""
        genes, values = solved.given.genes, table.to_numpy()
        if len(genes) < len(table):
            values = self._named(table).values
        if not (targets := solved.aligned.modelled.targets).equals(genes):
            values = values[genes.get_indexer(targets)]
        return replace(solved.aligned, values=values, samples=table.columns)

    def _compared(
        self, solved: Solved, blind: Blind, only: pd.Index | None, rising: bool = False
    ) -> Compared:
        regulators, found = solved.aligned.modelled.regulators, []
        ranked = solved.determined if only is None else solved.determined.intersection(only)
        for kind, columns, plan in blind.parts:
            at = solved.given.samples.get_indexer(columns)
            measured = _columns(solved.given, at)
            background = solved.aligned
            if measured is not solved.given or not METHODS[self.method].uses_all_genes:
                background = align(measured, self.prior, all_genes=True)
            activities = pd.DataFrame(solved.solution.activities[:, at], regulators)
            silent = self._silent[kind] if kind in self._silent else self._silent.all(axis=1)
            part = compare(
                measured, background, plan, activities, ranked, silent.to_numpy(), rising
            )
            if kind is None:
                return part
            if columns[0] not in self.study.levels.columns:  # These are slopes, and no samples.
                part = part._replace(replicate_activities=part.replicate_activities.iloc[:, :0])
            found.append((kind, part))
        return by_type(found)

    def _trajectories(self, solved: Solved | None, compared: Compared | None) -> pd.DataFrame:
        """The activities of each stretch of cells along a trait, for the regulators tested."""
        if not (solved and compared and (trends := self.study.trends)):
            return pd.DataFrame(columns=TRAJECTORY_COLUMNS)
        shown = self._on_model(solved, trends.values[trends.bins.index])
        found = solved.solution.projection().project(shown.modelled.pattern, shown.values)
        keys = TRAJECTORY_COLUMNS[:3]
        bins = trends.bins.assign(column=np.arange(len(trends.bins)))
        table = compared.contrasts[keys].merge(bins, on=keys[:2])
        rows = shown.modelled.regulators.get_indexer(table["regulator"])
        return table.assign(activity=found.activities[rows, table["column"]])[TRAJECTORY_COLUMNS]

    @cached_property
    def _silent(self) -> pd.DataFrame:
        """The prior's regulators x cell types: whether all rows of its transcript are silent."""
        study, count = self.study, len(self.prior.regulators)
        if study.silent is None or study.silent.empty:
            return pd.DataFrame({"": np.zeros(count, bool)})
        ids = dict(study.ids)
        genes = study.levels.index.append(study.silent.index).unique()
        flags = study.silent.reindex(genes, fill_value=False)
        everything: Bools = np.ones(len(genes), bool)
        given = Measured(
            flags.to_numpy(float), genes, flags.columns, everything, [], ids.pop("gene_names", {})
        )
        found = named(given, self.prior, **ids)
        rows = found.regulator_rows
        return pd.DataFrame((found.values[rows] == 1) & (rows >= 0)[:, None], None, flags.columns)


def named_in(study: Study, values: Any, prior: Prior) -> Named:
    """Values of the study's genes, under the prior's names."""
    ids, options = dict(study.ids), study.options
    names = ids.pop("gene_names", {})
    if isinstance(values, pd.DataFrame):
        return named(of_table(values, names), prior, **ids)
    layer, expect = getattr(options, "layer", None), "anything" if options.ratios else "ratios"
    return named(as_measured(values, layer, expect), prior, **ids)  # type: ignore[arg-type]


def _columns(given: Named, at: np.ndarray) -> Named:
    if np.array_equal(at, np.arange(len(given.samples))):
        return given
    values = given.values[:, at]
    seen = ~np.isnan(values).all(axis=1)
    own = np.where(seen[given.regulator_rows], given.regulator_rows, -1)
    return replace(
        given, values=values, samples=given.samples[at], has_values=seen, regulator_rows=own
    )


def _as_markers(compared: Compared) -> Compared:
    """The most active regulator first."""
    table = compared.contrasts.drop(columns=["contrast", "versus", "time"])
    table = table.rename(columns={"group": "cell_type"})
    changes = compared.target_changes.set_axis(comparison_names(table).unique(), axis=1)
    table = table.sort_values(["cell_type", "score"], ascending=[True, False], ignore_index=True)
    return compared._replace(contrasts=table, target_changes=changes[table["cell_type"].unique()])
