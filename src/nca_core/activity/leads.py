"""The short list: the few called regulators that account for the rest.

Regulators share targets, so one that is active raises many others. Leads are chosen one at a time.
A regulator's t-value given the leads is that of a regression on them all, which follows from the
correlations of the regulons alone.
"""

from collections import defaultdict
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


class Roles(NamedTuple):
    """Regulators x columns."""

    rank: Ints
    """1 for the first lead, and 0 for a regulator that does not lead."""
    explained_by: Ints
    """The lead that accounts for a call, or -1."""
    indistinguishable: Bools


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
    for column in np.flatnonzero(calls.any(axis=0)):
        called = np.flatnonzero(calls[:, column])
        t, z = evidence.t[called, column], evidence.z[called, column]
        regulons = evidence.regulons[column]
        likeness = _likeness(regulons, called, np.sign(t), trust)
        size, tail = np.abs(t), np.abs(z / t)
        leads, added = _select(
            size, tail, standing[called], ~silent[called], regulons.n_targets[called], likeness
        )
        if not leads:
            continue
        lead, tied = _followers(size, added, tail, silent[called], leads, likeness)
        roles.rank[called[leads], column] = np.arange(len(leads)) + 1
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
    regulons: Regulons, called: Ints, sign: Floats, trust: float
) -> Callable[[int], Floats]:
    """For one call: the share of its t-value that it lends each call, in that one's direction."""
    unsigned, known = regulons.unsigned[called], dict[int, Floats]()

    def lent(one: int) -> Floats:
        if one not in known:
            shares = regulons.likeness(called[one])[called] * sign * sign[one]
            if unsigned.any():
                overlap = regulons.sizes.likeness(called[one])[called]
                shares = np.where(unsigned | unsigned[one], np.nan_to_num(overlap), shares)
            known[one] = shares * (1 - trust)
            known[one][one] = 1
        return known[one]

    return lent


def _select(
    t: Floats,
    tail: Floats,
    standing: Floats,
    allowed: Bools,
    n_targets: Floats,
    likeness: Callable[[int], Floats],
) -> tuple[list[int], Floats]:
    """The leads, and the t that each call adds to them all.

    `t` is positive, and `tail` turns it into a normal deviate.
    `left` is what the leads leave of each t, with this `variance` if their weights are exact. They
    are not, so a lead with a strong effect on each target adds `doubt` where it shares some.
    """
    significant, leads, basis = -special.ndtri(LEVEL / 2 / len(t)), list[int](), list[Floats]()
    left, variance, doubt = t, np.ones(len(t)), np.zeros(len(t))
    while True:
        added = np.minimum(left / np.sqrt(np.maximum(variance, 0.1) + doubt), t)
        passes = allowed & (variance > 0.1)
        if leads:
            passes &= added * tail > np.maximum(significant, RISE * len(leads) / standing)
        if not passes.any():
            return leads, added
        leads.append(best := int(np.where(passes, added * standing, -1).argmax()))
        shared = np.minimum(np.abs(likeness(best)), 1)
        doubt += MISFIT * t[best] ** 2 / n_targets[best] * shared * (1 - shared)
        new = likeness(best) - sum(old * old[best] for old in basis)
        basis.append(new := new / np.sqrt(variance[best]))
        left, variance = left - new * (left[best] / new[best]), variance - new**2
        allowed = allowed & ~_tied(t, t[best], likeness(best))


def _tied(t: Floats, lead: Any, likeness: Floats) -> Bools:
    squares = t**2, lead**2
    return (likeness > ALIKE) & (np.minimum(*squares) > AS_GOOD * np.maximum(*squares) - CHANCE**2)


def _followers(
    t: Floats,
    added: Floats,
    tail: Floats,
    silent: Bools,
    leads: list[int],
    likeness: Callable[[int], Floats],
) -> tuple[Ints, Bools]:
    """For each call, the lead that accounts for it or -1, and whether the two are one finding.

    The leads account for a call if they leave it under half of its t-value, or no evidence; or if
    it is silent, as its evidence is then another's. It goes to the one that lends it most.
    """
    shares = np.array([likeness(lead) for lead in leads])
    lent, tied = shares * t[leads, None], _tied(t, t[leads, None], shares)
    accounted = (silent | (added < np.maximum(t / 2, CHANCE / tail))) & (lent > LEAST_LENT * t)
    lent = np.where(tied | accounted, lent + tied * t.max(), 0)
    lent[:, leads] = 0
    found, best = lent.any(axis=0), lent.argmax(axis=0)
    return np.where(found, np.array(leads)[best], -1), found & tied.any(axis=0) & ~silent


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
    codes = zip(*(column[name].factorize()[0].tolist() for name in keys), strict=True)
    numbers: dict[tuple[int, ...], int] = {}
    place = np.array([numbers.setdefault(code, len(numbers)) for code in codes], int)

    names = defaultdict(list)
    roles = (column[name].tolist() for name in ("explained_by", "indistinguishable", "regulator"))
    for number, lead, tied, name in zip(place.tolist(), *roles, strict=True):
        names[number, lead, tied].append(name)
    at = np.flatnonzero(chosen[rows])
    at = at[np.lexsort((np.array(column["lead_rank"][at], int), place[at]))]
    found = {name: column[name][at] for name in shown}
    found["lead_rank"] = np.array(found["lead_rank"], int)
    leads = list(zip(place[at].tolist(), found["regulator"], strict=True))
    for title, tied in (("indistinguishable", True), ("followers", False)):
        found[title] = np.array([";".join(names[*lead, tied]) for lead in leads], object)
    return pd.DataFrame(found)


def comparison_names(table: pd.DataFrame) -> pd.Series:
    """For each row of contrasts or markers, its column of the targets' changes."""
    keys = [name for name in COMPARISON[:3] if name in table]
    labels = table[keys].astype(object).fillna("").astype(str)
    names = [": ".join(dict.fromkeys(filter(None, row))) for row in labels.drop_duplicates().values]
    return pd.Series(
        np.array(names, object)[labels.groupby(keys, sort=False).ngroup()], table.index
    )
