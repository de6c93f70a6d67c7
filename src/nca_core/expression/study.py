"""The prepared study: what every interface hands to a fit, and the tables that follow from it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.checks import Check, checks_table
from nca_core.errors import InputError, examples
from nca_core.expression import quality
from nca_core.expression.blocks import check_blocks
from nca_core.expression.comparisons import (
    Contrasts,
    Plan,
    contrasts_within,
    each_against_rest,
    plan_comparisons,
    read_design,
    require_matches,
)
from nca_core.expression.design import group_means
from nca_core.expression.differential import Selection, count_changes, group_ratios, select_genes
from nca_core.expression.options import Preprocessing
from nca_core.expression.sheet import ONLY_CONDITION, describe_columns
from nca_core.expression.steps import Steps
from nca_core.expression.trends import Trends
from nca_core.expression.type_plans import TypePlanner


class Part(NamedTuple):
    """Samples that are compared with each other: all of a bulk study, or a cell type's sums."""

    cell_type: str | None
    columns: list[Any]
    plan: Plan


class Blind(NamedTuple):
    """Genes x samples, centred within each part, so that a fit cannot tell the controls."""

    values: pd.DataFrame
    parts: list[Part]


@dataclass(frozen=True, eq=False)
class Summed:
    """What a study of single cells keeps of them."""

    sums: pd.DataFrame
    """The cells and molecules of each sample and type, and whether that sum is used."""
    levels: pd.DataFrame
    """Genes x the sums of all types, on one scale."""
    design: pd.DataFrame
    """The sheet of `levels`, in which a type is a condition."""
    average: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    levels: Any
    """Genes x samples: normalised log2 levels, or log2 ratios. Unsummed cells stay an AnnData."""
    samples: pd.DataFrame | None
    """The design: each usable sample's condition, time, group, control and further columns."""
    steps: Steps
    options: Preprocessing
    relative: bool = False
    """Whether `levels` are ratios already."""
    silent: pd.DataFrame | None = None
    """Genes that were measured and left out, x cell types: whether they have next to no reads."""
    contrasts: Contrasts = field(default_factory=dict)
    ids: Mapping[str, Any] = field(default_factory=dict)
    """What is known of the genes' names, as arguments of their translation."""
    cells: Summed | None = None
    trends: Trends | None = None
    replicated: bool = True
    """False if the samples are single cells."""
    data: Any = None
    """The AnnData whose samples or cells are the study's, or the files of its summed cells."""
    stages: tuple[pd.DataFrame, pd.DataFrame] | None = None
    """Rows x samples before and after normalisation, for the figures of quality."""
    again: "Callable[[Contrasts], Study] | None" = None
    """Prepares the same input with further contrasts, for those that change how it is read."""

    def __repr__(self) -> str:
        shape = self.levels.shape[:: 1 if isinstance(self.levels, pd.DataFrame) else -1]
        head = "Study({} genes x {} samples)".format(*shape)
        return "\n".join([head, *(check.text for check in self.checks)])

    @property
    def checks(self) -> list[Check]:
        """The verdicts on the scale, the samples, the gene ids and the design."""
        return self.steps.checks

    @property
    def has_controls(self) -> bool:
        return self.samples is not None and "reference" in self.samples

    def with_contrasts(self, contrasts: Contrasts) -> "Study":
        """With these contrasts too. Levels that nothing compares get their evident control."""
        unread = (self.cells or self.samples is None) and self.possible(contrasts) != contrasts
        if self.again and unread:
            return self.again(contrasts)
        measured = () if self.trends is None else self.trends.design["contrast"].unique()
        contrasts = {**self.contrasts, **{k: v for k, v in contrasts.items() if k not in measured}}
        if self.samples is None:
            if self.cells and self.cells.design["group"].nunique() < 2 and not self.trends:
                raise InputError(NOTHING_TO_COMPARE)
            return replace(self, contrasts=contrasts)
        if self.cells and not (self.has_controls or contrasts):
            raise InputError("Give `prepare` a `control`, or give `contrasts`.")
        is_settled = self.has_controls or self.cells or contrasts == self.contrasts != {}
        if is_settled or (self.relative and not contrasts):
            return replace(self, contrasts=contrasts)
        # The contrasts may show which column holds the conditions.
        steps, checks = replace(self.steps, checks=list(self.checks)), list[Check]()
        sheet = read_design(self.samples, self.levels.columns, contrasts=contrasts, checks=checks)
        if self.again and not sheet[["sample", "group"]].equals(self.samples[["sample", "group"]]):
            return self.again(contrasts)
        for name, ok, text in checks:
            steps.check(name, text, ok)
        return replace(self, samples=sheet, contrasts=contrasts, steps=steps)

    def possible(self, contrasts: Contrasts) -> Contrasts:
        """Those of the contrasts that the study has the conditions and traits for."""
        measured = () if self.trends is None else self.trends.design["contrast"].unique()
        own = {} if self.samples is None else contrasts_within(self.samples, contrasts)
        return {k: v for k, v in contrasts.items() if k in own or k in measured}

    def check_blocks(self) -> None:
        """Add the verdicts on what the design adjusts for, and on what it may have missed."""
        if self.samples is not None and self.replicated:
            _, columns, sheet = max(self._sheets(), key=lambda part: len(part[1]))
            values = self.levels.iloc[:: max(len(self.levels) // 2000, 1)]
            for name, ok, text in check_blocks(values[columns].to_numpy(), sheet):
                self.steps.check(name, text, ok)

    def blind(self) -> Blind | None:
        """What the comparisons are tested on, if there are any."""
        if self.contrasts and self.samples is None:
            need = (
                "the cells' labels lack its conditions or its trait. Check their spelling"
                if self.cells
                else "contrasts need a sample sheet. Pass `samples`"
            )
            raise InputError(f"contrasts.{next(iter(self.contrasts))}: {need}.")
        sheets = list(self._sheets()) if self.has_controls or self.contrasts else []
        if not self.cells:
            parts = [Part(None, at, plan_comparisons(own, self.contrasts)) for _, at, own in sheets]
            return Blind(_centred(self.levels, parts[0].columns), parts) if parts else None
        if sheets:
            require_matches([sheet for _, _, sheet in sheets], self.contrasts)
        planner, parts, values = TypePlanner(), [], []
        for kind, columns, sheet in sheets:
            if plan := planner.plan(str(kind), sheet, self.contrasts):
                parts.append(Part(kind, columns, plan))
                values.append(_centred(self.levels, columns))
        if self.trends:
            for kind, plan in self.trends.plans(planner):
                parts.append(Part(kind, plan.samples, plan))
                values.append(_centred(self.trends.values, plan.samples))
        if checks := planner.verdicts():
            parts[0].plan.checks.extend(checks)
        return Blind(_side_by_side(values), parts) if parts else None

    def blind_types(self) -> Blind | None:
        """The same for the markers of cell types, if there are several."""
        if self.cells is None or (design := self.cells.design)["group"].nunique() < 2:
            return None
        try:
            plan = each_against_rest(design)
        except InputError:  # Sorted cells: no sample has several types.
            plan = each_against_rest(design.loc[:, ~design.columns.str.startswith("adjust")])
        return Blind(_centred(self.cells.levels), [Part(None, plan.samples, plan)])

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Each sample against the mean of the controls or, without any, of all samples."""
        tables = []
        for _, columns, sheet in self._sheets():
            table = _centred(self.levels, columns)
            if "reference" in sheet:
                controls = table.to_numpy()[:, (sheet["group"] == sheet["reference"]).to_numpy()]
                table -= np.nan_to_num(_row_means(controls))[:, None]
            tables.append(table)
        return _side_by_side(tables)

    @cached_property
    def log_ratios(self) -> Any:
        """Genes x the columns that get activities: see `Preprocessing.average`."""
        average = self.options.average
        if self.samples is None:
            return self.levels if self.cells is None else self._between_types()
        if average is not None and self.has_controls:
            parts = self._column_design.groupby(self._kinds, sort=False)
            ratios = _side_by_side([group_ratios(self.levels, sheet) for _, sheet in parts])
            if average:
                return ratios
            return ratios.rename(columns={str(name): name for name in self.levels.columns})
        if self.relative:
            is_cohort = (self.samples["group"] == ONLY_CONDITION).all()
            averaged = average and not is_cohort
            return group_means(self.levels, self.samples) if averaged else self.levels
        if self.has_controls or self.cells:
            return self.replicates[self.levels.columns]
        return _centred(self.levels)

    @property
    def columns(self) -> pd.DataFrame:
        """The condition and time of each column of `log_ratios`."""
        names = getattr(self.log_ratios, "obs_names", None)
        names = self.log_ratios.columns if names is None else names
        if self.samples is None:
            return describe_columns(map(str, names))
        sheet = self.samples
        if self.cells:
            sheet = sheet.assign(condition=list(map(in_type, self._kinds, sheet["condition"])))
        by_name = pd.concat([sheet.set_index("group"), sheet.set_index("sample")])
        found = by_name[~by_name.index.duplicated()].loc[names, ["condition", "time"]]
        return found.rename_axis("column").reset_index()

    def selection(self, required: bool) -> Selection:
        """The genes that respond. If a fit is to depend on them, there must be some."""
        return select_genes(self.replicates, self._column_design, self.options.filter, required)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The study's tables, by the names of their files."""
        steps = replace(self.steps, records=list(self.steps.records))
        ratios = self.log_ratios
        tables = {"columns": self.columns}
        if self.samples is not None:
            ratios = ratios.dropna(how="all").round(6)
            controls = self.samples.get("reference", pd.Series(["their mean"])).unique()
            against = "" if self.relative else f" against {examples(controls)}"
            steps.record("log ratios", f"{ratios.shape[1]} columns{against}", len(ratios))
            tables |= {"samples": self.samples, "replicates": self.replicates.round(6)}
        tables |= {"log_ratios": ratios, "filtered": ratios}
        if self.has_controls:
            selection = self.selection(required=False)
            passed = selection.passes.index[selection.passes.any(axis=1)]
            tables["filtered"] = ratios[ratios.index.isin(passed)]
            steps.record("gene filter (filtered.tsv only)", selection.rule, len(tables["filtered"]))
            tables |= {"passes": selection.passes, "p_values": selection.p_values}
            tables["changes"] = count_changes(selection.changed, self._column_design)
        if self.cells and self.samples is None:
            tables |= {"samples": self.cells.design, "replicates": _centred(self.levels).round(6)}
        if self.stages:
            tables.setdefault("changes", pd.DataFrame(columns=_CHANGES))
            tables["distributions"] = quality.distributions(*self.stages)
            tables["ma"] = quality.ma_points(*self.stages)
            tables["components"] = quality.sample_components(self.stages[1], tables["samples"])
        if self.cells:
            tables |= {name: getattr(self.cells, name) for name in ("sums", "levels", "average")}
        return tables | {"steps": steps.table(), "checks": checks_table(self.checks)}

    @property
    def _kinds(self) -> np.ndarray:
        assert self.samples is not None
        return np.array(self.samples["cell_type"] if self.cells else [""] * len(self.samples))

    @property
    def _column_design(self) -> pd.DataFrame:
        """With `average: false`, each treated sample is a group of its own."""
        assert self.samples is not None
        sheet = self.samples
        if self.options.average is not False:
            return sheet
        is_control = sheet["group"] == sheet["reference"]
        return sheet.assign(group=sheet["group"].where(is_control, sheet["sample"].astype(str)))

    def _sheets(self) -> Iterator[tuple[str | None, list[Any], pd.DataFrame]]:
        """Each part's type, its columns of `levels`, and its sheet under plain names."""
        assert self.samples is not None
        if not self.cells:
            yield None, self.samples["sample"].tolist(), self.samples
            return
        for kind, sheet in self.samples.groupby("cell_type", sort=False):
            plain = sheet.drop(columns="cell_type").reset_index(drop=True)
            for name in plain.columns.intersection(NAMED_IN_TYPE):
                plain[name] = plain[name].str.removeprefix(in_type(str(kind), ""))
            yield str(kind), sheet["sample"].tolist(), plain

    def _between_types(self) -> pd.DataFrame:
        assert self.cells
        means = group_means(self.cells.levels, self.cells.design)
        if self.trends and means.shape[1] == 1:  # One type has only its slopes to show.
            design = self.trends.design.assign(group=self.trends.design["contrast"])
            sides = [design[self.trends.design["group"] == side] for side in "AB"]
            return group_means(self.trends.values, sides[0]) - group_means(
                self.trends.values, sides[1]
            )
        return _centred(means) * means.shape[1] / (means.shape[1] - 1)


_CHANGES = ["group", "condition", "time", "up", "down"]
NOTHING_TO_COMPARE = "With one cell type and no `control`, there is nothing to compare."
NAMED_IN_TYPE = ["sample", "group", "reference"]


def in_type(cell_type: str, name: str) -> str:
    """The name of a sample or a group within a cell type."""
    return f"{cell_type}: {name}"


def _centred(table: pd.DataFrame, columns: list[Any] | None = None) -> pd.DataFrame:
    at = np.arange(table.shape[1]) if columns is None else table.columns.get_indexer(columns)
    values = table.to_numpy().take(at, axis=1)
    values -= _row_means(values)[:, None]
    return pd.DataFrame(values, table.index, table.columns[at], copy=False)


def _row_means(values: Floats) -> Floats:
    means = values.mean(axis=1)
    if (gapped := np.isnan(means)).any():
        means[gapped] = pd.DataFrame(values[gapped]).mean(axis=1)
    return means


def _side_by_side(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return tables[0] if len(tables) == 1 else pd.concat(tables, axis=1)
