"""What each comparison found, how sure that is and what to worry about, in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nca_core.plots.findings import FEW_TARGETS, SIGNIFICANT, Findings
from nca_core.report.sides import Sides
from nca_core.report.words import listed, plural

NEAREST = 3
OWN_NAMED = 5
LARGE_OWN_CHANGE = 1
"""In log2 units. Without replicates, a transcript that changed by less is not named."""
WAYS = {"up": "up", "down": "down", "unknown": "direction unknown"}


@dataclass(frozen=True)
class Lead:
    """One finding: a lead, and then those that the data cannot tell from it."""

    names: list[str]
    way: str
    followers: int

    def __str__(self) -> str:
        more = f" / {len(self.names) - 3} more" if len(self.names) > 4 else ""
        return " / ".join(self.names[: 3 if more else 4]) + more


@dataclass(frozen=True)
class Reading:
    """One comparison in words."""

    label: str
    named: bool
    replicated: bool
    score: float
    n_called: int | None
    """None where there is no test."""
    leads: list[Lead]
    nearest: list[str]
    """The first of the ranking, with their directions."""
    found: str
    meaning: str
    sure: str
    worry: str
    behind: str
    """The samples and cells on each side."""
    own: list[str]
    """The regulators whose own transcripts changed most."""
    n_own: int

    @property
    def interest(self) -> tuple[bool, bool, int, float]:
        """What to show first: contrasts that the user named, and those with most calls."""
        return self.named, bool(self.leads), self.n_called or 0, self.score


def readings(found: Findings, most: int) -> list[Reading]:
    """Of the first `most` comparisons."""
    rows = found.ranking[found.ranking["comparison"] < most]
    ranked, sides = rows[rows["rank"].notna()], Sides(found)
    totals = ranked.groupby("comparison").agg(
        ranked=("rank", "size"), called=("called", "sum"), tested=("fdr", "count")
    )
    counts = {total.Index: total for total in totals.itertuples()}
    first, leads = _by_comparison(ranked[ranked["rank"] <= NEAREST]), _leads(ranked)
    lead_rows = _by_comparison(ranked[ranked["lead"]])
    changed = _changed_transcripts(rows)
    n_own = changed["comparison"].value_counts().to_dict()
    own = _by_comparison(changed.groupby("comparison").head(OWN_NAMED))
    said = []
    for about in found.comparisons[:most].itertuples():
        at = about.Index
        total = counts.get(at)
        n_called = int(total.called) if total and total.tested else None
        said.append(
            Reading(
                about.label,
                about.named,
                about.replicated,
                abs(first[at][0].score) if total else 0,
                n_called,
                leads[at],
                nearest := [f"{row.regulator} ({WAYS[row.way]})" for row in first[at]],
                _headline(about.label, found.noun, leads[at], nearest, n_called),
                sides.meaning(about),
                _sureness(about, found.noun, total.ranked, n_called) if total else "",
                " ".join(_doubts(lead_rows[at], first[at])),
                sides.behind(about),
                [row.regulator for row in own[at]],
                n_own.get(at, 0),
            )
        )
    return said


def by_way(leads: list[Lead]) -> dict[str, list[str]]:
    """The leads of each direction. That of the first lead comes first."""
    ways = defaultdict(list)
    for lead in leads:
        ways[WAYS[lead.way]].append(str(lead))
    return ways


def _by_comparison(rows: pd.DataFrame) -> defaultdict[int, list[Any]]:
    groups = defaultdict(list)
    for row in rows.itertuples():
        groups[row.comparison].append(row)
    return groups


def _leads(ranked: pd.DataFrame) -> defaultdict[int, list[Lead]]:
    keys = ["comparison", "explained_by"]
    following = ranked[ranked["explained_by"] != ""]
    twins = following[following["indistinguishable"]].groupby(keys)["regulator"].agg(list).to_dict()
    followers = following[~following["indistinguishable"]].groupby(keys).size().to_dict()
    leads = defaultdict(list)
    for row in ranked[ranked["lead"]].sort_values("lead_rank").itertuples():
        key = row.comparison, row.regulator
        names = [row.regulator, *twins.get(key, ())]
        leads[row.comparison].append(Lead(names, row.way, followers.get(key, 0)))
    return leads


def _changed_transcripts(rows: pd.DataFrame) -> pd.DataFrame:
    is_large = rows["own_fdr"].isna() & (rows["own_change"].abs() >= LARGE_OWN_CHANGE)
    changed = rows[(rows["own_fdr"] < SIGNIFICANT) | is_large]
    return changed.sort_values("own_change", key=abs, ascending=False, kind="stable")


def _headline(
    label: str, noun: str, leads: list[Lead], nearest: list[str], n_called: int | None
) -> str:
    if leads:
        ways = "; ".join(f"{listed(names)} ({way})" for way, names in by_way(leads).items())
        return f"In {label}, the {'lead is' if len(leads) == 1 else 'leads are'} {ways}."
    if not nearest:
        return f"In {label}, the data determines no {noun}'s activity, so none is ranked."
    ranks = f"{nearest[0]} ranks first" + f", before {listed(nearest[1:])}" * (len(nearest) > 1)
    if n_called:
        return f"In {label}, no {noun} is clear enough to lead. {ranks}."
    return f"In {label}, no {noun} leads. {ranks}, but chance could give as much."


def _sureness(about: Any, noun: str, n_ranked: int, n_called: int | None) -> str:
    everyone = plural(n_ranked, noun)
    if n_called is None:
        return (
            f"There are no replicates, so this ranking of {everyone} has no false discovery rate "
            "(FDR), and cannot show that conditions differ."
        )
    verb = "passes" if n_called < 2 else "pass"
    count = f"{f'{n_called:,}' if n_called else 'None'} of {everyone} {verb}"
    count += f" at a false discovery rate (FDR) below {SIGNIFICANT}"
    if about.replicated:
        return f"{count}: targets must move more than other genes, and more than samples vary."
    return (
        f"{count}. There are no replicates, so this cannot show that conditions differ. It says "
        f"only that a {noun}'s targets moved more than other genes."
    )


def _doubts(leads: list[Any], first: list[Any]) -> Iterator[str]:
    if silent := [row.regulator for row in first if row.silent]:
        yield f"High in the ranking, but not expressed in these samples: {listed(silent)}."
    if thin := [row.regulator for row in leads if row.n_targets < FEW_TARGETS]:
        yield f"Resting on fewer than {FEW_TARGETS} targets: {listed(thin)}."
    if unsigned := [row.regulator for row in leads if row.way == "unknown"]:
        yield f"The prior gives no signs for {listed(unsigned)}, so up and down may be exchanged."
