"""Traits of cells, such as pseudotime: each gene's slope within a sample's cells of one type.

The slopes of the samples are the replicates. Levels do not follow depth, so neither do they.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Bools, Floats, Ints
from nca_core.errors import InputError, unknown
from nca_core.expression.comparisons import Contrasts, Plan
from nca_core.expression.covariates import columns_named, kind_of
from nca_core.expression.design import groups_named
from nca_core.expression.design_options import Trait, trait_of
from nca_core.expression.linear import Design
from nca_core.expression.steps import Steps
from nca_core.expression.traits import trait_values
from nca_core.expression.type_plans import TypePlanner

BINS = 20
_DONOR = "adjust as donor: donor"


@dataclass(frozen=True, eq=False)
class Trends:
    values: pd.DataFrame
    """Genes x the samples of `design`, and then x the `bins`."""
    design: pd.DataFrame
    """A parsed sheet for each cell type and contrast, with the labels of its comparison."""
    bins: pd.DataFrame
    """Stretches of equally many cells along each trait, whose mean levels are drawn."""

    def plans(self, planner: TypePlanner) -> Iterator[tuple[str, Plan]]:
        for (kind, name), sheet in self.design.groupby(["cell_type", "contrast"], sort=False):
            own = sheet.drop(columns=["cell_type", "contrast", "label", "versus"])
            own = own.drop(columns=[h for h in own if kind_of(h) and own[h].isna().all()])
            if plan := planner.plan(str(kind), own.reset_index(drop=True), {name: ["A", "B"]}):
                labels = {"group": sheet["label"].iloc[0], "versus": sheet["versus"].iloc[0]}
                yield str(kind), replace(plan, labels=plan.labels.assign(**labels))


def traits_of_cells(contrasts: Contrasts, obs: pd.DataFrame, sample: Ints) -> dict[str, Trait]:
    """The contrasts whose trait differs between the cells of one sample."""
    found, first = {}, np.unique(sample, return_index=True, return_inverse=True)
    for name, sides in contrasts.items():
        trait = trait_of(sides)
        if trait and not trait.survival and (headers := columns_named(trait.name, obs)):
            codes = pd.factorize(obs[headers[0]])[0]
            if (codes != codes[first[1]][first[2]])[sample >= 0].any():
                found[name] = trait
    return found


def cell_weights(
    traits: dict[str, Trait],
    obs: pd.DataFrame,
    sums: pd.DataFrame,
    places: Ints,
    deep: Bools,
    least: int,
    steps: Steps,
) -> tuple[sparse.csr_array, pd.DataFrame]:
    """Weights on the cells that give each slope and each bin's mean, and a row about each.

    Cell i is in the row places[i] of `sums`, or in none. Only cells that are `deep` enough for
    their levels to be exact count, and a slope takes at least `least` of them.
    """
    rows, found = [], []
    for name, trait in traits.items():
        column = obs[columns_named(trait.name, obs)[0]]
        if column.dtype.kind in "fiu" and not (trait.log or trait.order):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values, checks = trait_values(column, trait)
            steps.checks += checks
        used = np.flatnonzero(np.isfinite(values) & deep & (places >= 0))
        cells = pd.DataFrame({"value": values[used], "sum": places[used]}, used)
        by_sum = cells.groupby("sum")["value"]
        cells = cells[(by_sum.transform("size") >= least) & (by_sum.transform("nunique") > 1)]
        if cells.empty:
            raise InputError(
                f"No sample has {least} cells of a type that differ in {trait.name!r}."
            )
        for kind, own in cells.groupby(sums["cell_type"].to_numpy()[cells["sum"]]):
            about = {"cell_type": kind, "contrast": name}
            for at, sample in own.groupby("sum")["value"]:
                spread = ((offsets := sample - sample.mean()) ** 2).sum()
                rows.append(about | {"sample": sums["sample"].iloc[at], "spread": spread})
                found.append(offsets / spread)
            ranks = own["value"].rank(method="min") - 1
            number = min(BINS, max(len(own) // least, 2))
            for _, stretch in own["value"].groupby(ranks * number // len(own)):
                rows.append(about | {"position": stretch.mean(), "cells": len(stretch)})
                found.append(pd.Series(1 / len(stretch), stretch.index))
        text = (
            f"{name} is a slope {trait.per} of {trait.name!r} within each sample and type, on "
            f"{len(cells):,} cells; {len(obs) - len(cells):,} have no value, too few molecules, or "
            "too few cells beside them."
        )
        steps.check("traits", text)
    weights, starts = pd.concat(found), np.cumsum([0, *map(len, found)])
    matrix = sparse.csr_array((weights, weights.index, starts), (len(found), len(obs)))
    return matrix, pd.DataFrame(rows)


def as_trends(
    levels: pd.DataFrame, rows: pd.DataFrame, traits: dict[str, Trait], design: pd.DataFrame
) -> Trends:
    """`levels` is genes x the `rows` of `cell_weights`, and `design` the samples' parsed sheet."""
    donor = (whole := Design(design)).donor
    design, sheets, values = design.set_index("sample"), [], []
    donors = pd.Series(whole.columns[donor] if donor else range(len(design)), design.index)
    blocks = [header for header in design if kind_of(header) in ("block", "number")]
    slopes, bins = rows[rows["sample"].notna()], rows[rows["sample"].isna()]
    for (kind, name), own in slopes.groupby(["cell_type", "contrast"], sort=False):
        trait, own = traits[str(name)], own[own["sample"].isin(design.index)]
        sides = [own[own["sample"].isin(_samples_of(c, design))] for c in trait.conditions] or [own]
        if any(side.empty for side in sides):
            continue
        # A slope against none is a pair: half of it on either side of the sample's mean.
        signs: Floats = np.array([1, 1] if trait.between else [0.5, -0.5])
        names = [f"{trait.name} in {label}" for label in trait.conditions] or [trait.name]
        for group, side, sign in zip("AB", (sides * 2)[:2], signs, strict=True):
            samples = side["sample"].to_numpy()
            sheet = {
                "cell_type": kind,
                "contrast": name,
                "label": names[0],
                "versus": names[1] if trait.between else trait.per,
                "sample": [f"{kind}: {name}, {group}, {sample}" for sample in samples],
                "condition": group,
                "time": np.nan,
                "group": group,
                # As for sums: beyond the usual number of cells, samples differ all the same.
                "precision": 1 / (1 + own["spread"].median() / side["spread"].to_numpy()),
                _DONOR: donors[samples].astype(str).to_numpy(),
            }
            # Within a sample, what belongs to the sample cancels. Between samples it does not.
            for header in blocks if trait.between else ():
                sheet[header] = design[header][samples].to_numpy()
            sheets.append(pd.DataFrame(sheet))
            values.append((levels[side.index] * sign).set_axis(sheet["sample"], axis=1))
    if lacking := set(traits) - {sheet["contrast"].iloc[0] for sheet in sheets}:
        raise InputError(f"contrasts.{min(lacking)}: no cell type has slopes in its conditions.")
    along = levels[bins.index].T
    means = along.groupby([bins["cell_type"], bins["contrast"]]).transform("mean")
    values.append((along - means).T.add_prefix("bin "))
    bins = bins[["cell_type", "contrast", "position", "cells"]].astype({"cells": int})
    return Trends(pd.concat(values, axis=1), pd.concat(sheets), bins.set_axis(values[-1].columns))


def _samples_of(condition: str, design: pd.DataFrame) -> pd.Index:
    if (found := groups_named(condition, design.drop_duplicates("group").set_index("group"))).empty:
        raise unknown("condition", condition, design["condition"].unique())
    return design.index[design["group"].isin(found.index)]
