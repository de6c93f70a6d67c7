"""What each comparison found, how sure that is and what to worry about, in plain sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nca_core.plots.findings import FEW_TARGETS, SIGNIFICANT, Findings

NAMED = 5
SUMMARY_LINES = 15


@dataclass(frozen=True)
class Reading:
    """One comparison in words. The lists are its first regulators in each direction."""

    label: str
    named: bool
    n_called: int | None
    """None where there is no test."""
    up: list[str]
    down: list[str]
    unknown: list[str]
    found: str
    sure: str
    worry: str
    score: float
    replicated: bool

    @property
    def interest(self) -> tuple[bool, int, float]:
        """What to show first: contrasts that the user named, and those with most calls."""
        return self.named, self.n_called or 0, self.score


def readings(found: Findings, most: int) -> list[Reading]:
    """Of the first `most` comparisons."""
    ranked = found.ranking[found.ranking["rank"].notna() & (found.ranking["comparison"] < most)]
    way = np.where(ranked["oriented"], np.where(ranked["difference"] > 0, "up", "down"), "unknown")
    ranked = ranked.assign(way=way)
    totals = ranked.groupby("comparison").size().to_dict()
    leaders: dict[int, list[Any]] = {}
    calls = ranked[ranked["called"]].groupby(["comparison", "way"]).size().to_dict()
    has_calls = ranked.groupby("comparison")["called"].transform("any")
    first = ranked[ranked["called"] | ~has_calls].groupby(["comparison", "way"]).head(NAMED)
    for row in first.itertuples():
        leaders.setdefault(row.comparison, []).append(row)
    sizes = found.samples.groupby(["cell_type", "group"]).size()
    return [
        _reading(about, leaders.get(about.Index, []), totals.get(about.Index, 0), calls, sizes)
        for about in found.comparisons[:most].itertuples()
    ]


def _reading(
    about: Any, leaders: list[Any], total: int, calls: dict[Any, int], sizes: pd.Series
) -> Reading:
    if not leaders:
        found = "The data determines no regulator's activity, so none is ranked."
        return Reading(about.label, about.named, 0, [], [], [], found, "", "", 0, about.replicated)
    is_tested = not np.isnan(leaders[0].fdr)
    named = [row for row in leaders if row.called] or leaders[:NAMED]
    up, down, unknown = ([r for r in named if r.way == way] for way in ("up", "down", "unknown"))
    everyone = plural(total, "regulator")
    n_called = sum(calls.get((about.Index, way), 0) for way in ("up", "down", "unknown"))
    if n_called:
        verb = "changed" if about.replicated else "stood out"
        found = f"{n_called:,} of {everyone} {verb} at FDR < {SIGNIFICANT}."
    elif is_tested:
        found = f"None of {everyone} passes FDR < {SIGNIFICANT}. The nearest may well be chance."
    else:
        found = f"Of {everyone}, these have the largest scores."
    for heading, rows in {"Up": up, "Down": down, "Direction unknown": unknown}.items():
        if rows:
            first = rows[0].regulator + f" (FDR {rows[0].fdr:.2g})" * is_tested
            rest = calls.get((about.Index, rows[0].way), 0) - len(rows)
            names = [first, *(row.regulator for row in rows[1:]), *[f"{rest:,} more"] * (rest > 0)]
            found += f" {heading}: {listed(names)}."
    return Reading(
        about.label,
        about.named,
        n_called if is_tested else None,
        [row.regulator for row in up],
        [row.regulator for row in down],
        [row.regulator for row in unknown],
        found,
        _sureness(about, is_tested, sizes),
        " ".join(_doubts(named)),
        abs(leaders[0].score),
        about.replicated,
    )


def _sureness(about: Any, is_tested: bool, sizes: pd.Series) -> str:
    if not is_tested:
        return (
            "There are no replicates, so this is a ranking that cannot show that conditions differ."
        )
    if not about.replicated:
        return (
            "There are no replicates, so these p-values cannot show that conditions differ. They "
            "say only that a regulator's targets moved more than other genes."
        )
    one, other = (sizes.get((about.cell_type, side)) for side in (about.group, about.versus))
    return (f"This compares {plural(one, 'sample')} with {other}. " if one and other else "") + (
        "To pass, a regulator's targets must move more than other genes, and more than "
        "replicates vary."
    )


def _doubts(named: list[Any]) -> Iterable[str]:
    echoes: dict[str, list[str]] = {}
    for row in named:
        if isinstance(row.explained_by, str):
            echoes.setdefault(row.explained_by, []).append(row.regulator)
    for stronger, names in echoes.items():
        yield f"{listed(names)} may only echo {stronger}, through shared targets."
    if silent := [row.regulator for row in named if row.expressed is False]:
        yield f"Not expressed in these samples: {listed(silent)}."
    if thin := [row.regulator for row in named if row.n_targets < FEW_TARGETS]:
        yield f"Resting on fewer than {FEW_TARGETS} targets: {listed(thin)}."


def summary(fits: dict[str, list[Reading]], n_comparisons: int, n_warnings: int) -> str:
    """A few lines for a terminal. They give the comparisons of most interest."""
    lines: list[str] = []
    shown = 0
    for place, (title, all_readings) in enumerate(fits.items()):
        free = SUMMARY_LINES - 2 - len(lines)
        if free < 2:
            break
        room = max(free // (len(fits) - place) - 1, 1)
        order = sorted(
            range(len(all_readings)), key=lambda at: all_readings[at].interest, reverse=True
        )
        lines += [f"{title}:", *(_line(all_readings[at]) for at in sorted(order[:room]))]
        shown += len(order[:room])
    if shown < n_comparisons:
        lines.append(f"The report has {plural(n_comparisons - shown, 'more comparison')}.")
    lines.append(f"{plural(n_warnings, 'warning')}." if n_warnings else "No warnings.")
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)


def _line(reading: Reading) -> str:
    sides = {
        "up": reading.up[:3],
        "down": reading.down[:3],
        "direction unknown": reading.unknown[:2],
    }
    names = "; ".join(f"{way} {', '.join(names)}" for way, names in sides.items() if names)
    calls = f"{reading.n_called or 'none'} at FDR < {SIGNIFICANT}"
    calls = calls if reading.replicated else "no replicates"
    return f"  {reading.label}: {names or 'no regulator is determined'} ({calls})"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
