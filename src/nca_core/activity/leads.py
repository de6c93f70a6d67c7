"""The short list: the few called regulators that account for the rest.

Regulators share targets, so one that is active raises many others. Leads are chosen one at a time.
A regulator's t-value given the leads is that of a regression on them all, which follows from the
correlations of the regulons alone.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from nca_core.activity.nulls import LEVEL, Evidence
from nca_core.activity.regulons import Regulons
from nca_core.arrays import Bools, Floats, Ints
from nca_core.network.prior import Prior
from nca_core.solvers.anchored.solve import curated_standing

RISE = 1.1
"""The z, times the standing, that a lead must add for each lead before it."""
MISFIT = 2
"""The variance of a target's true strength about its weight, over the square of that weight."""
LEAST_LENT = 0.1
"""A follower has at least this share of its t-value from the targets that its lead shares."""
LEAST_LENT_SILENT = 0.03
"""So much is enough for a silent one, whose evidence must be another's."""
CHANCE = 2
"""A t-value below this is no evidence."""
ALIKE = 0.6
"""Regulons that correlate this well are one finding, if they also fit about equally well."""
AS_GOOD = 0.7
"""That is, if one explains this share of the variance that the other does, give or take chance."""
UNCURATED = 0.1
"""A regulator without a curated edge has this share of its standing."""
UNMEASURED = 0.8
"""So much has one whose transcript was not measured, such as a complex, which may be silent."""
COMPARISON = ("cell_type", "contrast", "group", "versus", "time")
_BLOCK = 512


class Roles(NamedTuple):
    """Regulators x columns."""

    rank: Ints
    """1 for the first lead, and 0 for a regulator that does not lead."""
    explained_by: Ints
    """The lead that accounts for a call, or -1."""
    indistinguishable: Bools


class _Step(NamedTuple):
    """The choice of one more lead, in every column that has one."""

    calls: Ints
    lead: Ints
    """For each of those columns' calls, the call that was chosen there."""
    likeness: Floats


def find_leads(
    evidence: Evidence, calls: Bools, standing: Floats, expressed: Floats, trust: float = 0.0
) -> Roles:
    """Choose each column's leads among its `calls`, and give each other call to one if it can be.

    `expressed` is 1, 0 for a silent regulator, which never leads, or NaN if that is unknown. As far
    as a model has `trust`, its t-values have allowed for shared targets already.
    """
    standing = standing * np.where(np.isnan(expressed), UNMEASURED, 1)
    shape, standing, silent = calls.shape, standing / standing.max(), expressed == 0
    roles = Roles(np.zeros(shape, np.int32), np.full(shape, -1, np.int32), np.zeros(shape, bool))
    for start in range(0, shape[1], _BLOCK):
        # The calls of many columns are handled as one list, in which each column's are adjacent.
        column, called = np.nonzero(calls[:, start : start + _BLOCK].T)
        if not len(called):
            continue
        column = column + start
        t, z = evidence.t[called, column], evidence.z[called, column]
        likeness = _likeness(evidence.regulons, called, column, np.sign(t), trust)
        size, tail, n_targets = np.abs(t), np.abs(z / t), evidence.regulons[0].n_targets[called]
        steps, added = _select(
            column, size, tail, standing[called], ~silent[called], n_targets, likeness
        )
        for rank, step in enumerate(steps, 1):
            roles.rank[called[step.lead], column[step.lead]] = rank
        lead, tied = _followers(column, size, added, tail, silent[called], steps)
        roles.explained_by[called, column] = np.where(lead < 0, -1, called[lead])
        roles.indistinguishable[called, column] = tied
    return roles


def expression_of(own_rows: Ints, silent: Bools | bool = False) -> Floats:
    """`expressed`, from the row of each regulator's transcript or -1."""
    return np.where(silent, 0, np.where(own_rows < 0, np.nan, 1))


def lead_standing(prior: Prior, standing: Floats) -> Floats:
    """Co-expression tells which genes move together, but not which regulator moves them."""
    return np.maximum(curated_standing(prior), UNCURATED * standing)


def _likeness(
    regulons: list[Regulons], called: Ints, column: Ints, sign: Floats, trust: float
) -> Callable[[Ints, Ints], Floats]:
    """For some calls: the share of its t-value that each one's lead lends it, in its direction."""
    unsigned = regulons[0].unsigned[called]

    def lent(calls: Ints, lead: Ints) -> Floats:
        leads, place = np.unique(lead, return_inverse=True)
        pairs = [(regulons[column[one]], called[one]) for one in leads]
        shares = np.array([own.likeness(one) for own, one in pairs])[place, called[calls]]
        shares *= sign[calls] * sign[lead]
        if (either := unsigned[calls] | unsigned[lead]).any():
            overlap = np.array([own.sizes.likeness(one) for own, one in pairs])
            shares = np.where(either, np.nan_to_num(overlap[place, called[calls]]), shares)
        return np.where(calls == lead, 1, shares * (1 - trust))

    return lent


def _largest(values: Floats, column: Ints) -> Ints:
    """For each value, the place of the first largest one in its column."""
    starts = np.flatnonzero(np.diff(column, prepend=-1))
    counts = np.diff(starts, append=len(column))
    lower = values < np.maximum.reduceat(values, starts).repeat(counts)
    return np.minimum.reduceat(np.arange(len(values)) + len(values) * lower, starts).repeat(counts)


def _select(
    column: Ints,
    t: Floats,
    tail: Floats,
    standing: Floats,
    allowed: Bools,
    n_targets: Floats,
    likeness: Callable[[Ints, Ints], Floats],
) -> tuple[list[_Step], Floats]:
    """The leads, and the t that each call adds to all those of its column.

    `t` is positive, and `tail` turns it into a normal deviate.
    `left` is what the leads leave of each t, with this `variance` if their weights are exact. They
    are not, so a lead with a strong effect on each target adds `doubt` where it shares some.
    """
    significant = -special.ndtri(LEVEL / 2 / np.bincount(column).clip(1))[column]
    left, variance, doubt = t.copy(), np.ones(len(t)), np.zeros(len(t))
    at, added, steps, basis = np.arange(len(t)), t.copy(), list[_Step](), list[Floats]()
    while True:
        added[at] = np.minimum(left[at] / np.sqrt(np.maximum(variance[at], 0.1) + doubt[at]), t[at])
        passes = allowed[at] & (variance[at] > 0.1)
        if steps:
            bar = np.maximum(significant[at], RISE * len(steps) / standing[at])
            passes &= added[at] * tail[at] > bar
        if not passes.any():
            return steps, added
        best = _largest(np.where(passes, added[at] * standing[at], -1), column[at])
        at, best = at[passes[best]], at[best[passes[best]]]
        steps.append(_Step(at, best, alike := likeness(at, best)))
        shared = np.minimum(np.abs(alike), 1)
        doubt[at] += MISFIT * t[best] ** 2 / n_targets[best] * shared * (1 - shared)
        new = np.empty(len(t))
        new[at] = (alike - sum(old[at] * old[best] for old in basis)) / np.sqrt(variance[best])
        basis.append(new)
        left[at] -= new[at] * (left[best] / new[best])
        variance[at] -= new[at] ** 2
        allowed[at] &= ~_tied(t[at], t[best], alike)


def _tied(t: Floats, lead: Floats, likeness: Floats) -> Bools:
    squares = t**2, lead**2
    return (likeness > ALIKE) & (np.minimum(*squares) > AS_GOOD * np.maximum(*squares) - CHANCE**2)


def _followers(
    column: Ints, t: Floats, added: Floats, tail: Floats, silent: Bools, steps: list[_Step]
) -> tuple[Ints, Bools]:
    """For each call, the lead that accounts for it or -1, and whether the two are one finding.

    The leads account for a call if they leave it under half of its t-value, or no evidence; or if
    it is silent, as its evidence is then another's. It goes to the one that lends it most.
    """
    spent, largest = silent | (added < np.maximum(t / 2, CHANCE / tail)), t[_largest(t, column)]
    least = np.where(silent, LEAST_LENT_SILENT, LEAST_LENT) * t
    most, found, any_tied = np.zeros(len(t)), np.full(len(t), -1), np.zeros(len(t), bool)
    for at, lead, shares in steps:
        lent, tied = shares * t[lead], _tied(t[at], t[lead], shares)
        accounted = spent[at] & (lent > least[at])
        lent = np.where(tied | accounted, lent + tied * largest[at], 0)
        more = lent > most[at]
        most[at[more]], found[at[more]] = lent[more], lead[more]
        any_tied[at] |= tied
    for step in steps:
        found[step.lead] = -1
    return found, (found >= 0) & any_tied & ~silent


def role_columns(roles: Roles, regulators: pd.Index, rows: Ints, columns: Ints) -> dict[str, Any]:
    """The columns of a table that has a row for each of these regulators and columns."""
    rank, names = roles.rank[rows, columns].astype(np.int64), regulators.to_numpy(object)
    return {
        "lead": rank > 0,
        "lead_rank": np.where(rank > 0, rank, np.nan),
        "explained_by": np.append(names, "")[roles.explained_by[rows, columns]],
        "indistinguishable": roles.indistinguishable[rows, columns],
    }


def lead_table(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each lead in a table of contrasts, markers or samples, with its followers."""
    keys = [name for name in ("sample", *COMPARISON) if name in table]
    chosen = table["lead"].to_numpy(bool)
    rows = np.flatnonzero(chosen | (table["explained_by"].to_numpy(object, na_value="") != ""))
    shown = [*keys, "regulator", "lead_rank", "score", "fdr"]
    column = {
        name: table[name].array[rows] for name in [*shown, "explained_by", "indistinguishable"]
    }
    # A missing label, such as a time, is not equal to itself, but its code is.
    place = np.zeros(len(rows), np.int64)
    for name in keys:
        place = pd.factorize(place * (len(rows) + 1) + column[name].factorize()[0])[0]
    at = np.flatnonzero(chosen[rows])
    at = at[np.lexsort((np.array(column["lead_rank"][at], int), place[at]))]
    found = {name: column[name][at] for name in shown}
    found["lead_rank"] = np.array(found["lead_rank"], int)

    names = np.asarray(column["regulator"], object)
    lead = pd.factorize(np.where(chosen[rows], names, np.asarray(column["explained_by"], object)))[
        0
    ]
    # A lead's group is followed by that of its followers, and then by those tied with it.
    group = 3 * (place * len(rows) + lead)
    group += np.where(chosen[rows], 0, 1 + np.array(column["indistinguishable"], bool))
    order = np.argsort(group, stable=True)
    texts = names[order].tolist()
    for title, role in (("indistinguishable", 2), ("followers", 1)):
        bounds = np.searchsorted(group[order], group[at] + [[role], [role + 1]]).tolist()
        found[title] = np.array([";".join(texts[own]) for own in map(slice, *bounds)], object)
    return pd.DataFrame(found)


def comparison_names(table: pd.DataFrame) -> pd.Series:
    """For each row of contrasts or markers, its column of the targets' changes."""
    keys = [name for name in COMPARISON[:3] if name in table]
    labels = table[keys].astype(object).fillna("").astype(str)
    names = [": ".join(dict.fromkeys(filter(None, row))) for row in labels.drop_duplicates().values]
    return pd.Series(
        np.array(names, object)[labels.groupby(keys, sort=False).ngroup()], table.index
    )
