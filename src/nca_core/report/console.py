"""A run's leads in a few lines, for a terminal."""

from collections.abc import Mapping, Sequence

from nca_core.plots.findings import SIGNIFICANT
from nca_core.report.sentences import Reading, by_way
from nca_core.report.words import plural

MOST_LINES = 15


def summary(
    answers: Mapping[str, Sequence[Reading]],
    varying: Mapping[str, Sequence[object]],
    n_comparisons: int,
    n_warnings: int,
) -> str:
    """It gives the comparisons of most interest. `answers` has the readings under each title.

    `varying` has the first regulators of each fit that has too many samples for that.
    """
    lines = [
        f"{title}: {', '.join(map(str, names))} vary most." for title, names in varying.items()
    ]
    del lines[MOST_LINES - 2 :]
    shown = 0
    for place, (title, said) in enumerate(answers.items()):
        free = MOST_LINES - 2 - len(lines)
        if free < 2:
            break
        room = max(free // (len(answers) - place) - 1, 1)
        first = sorted(range(len(said)), key=lambda at: said[at].interest, reverse=True)[:room]
        lines += [f"{title}:", *(_line(said[at]) for at in sorted(first))]
        shown += len(first)
    if shown < n_comparisons:
        lines.append(f"The report has {plural(n_comparisons - shown, 'more comparison')}.")
    lines.append(f"{plural(n_warnings, 'warning')}." if n_warnings else "No warnings.")
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)


def _line(reading: Reading) -> str:
    leads = "; ".join(f"{way} {', '.join(names)}" for way, names in by_way(reading.leads).items())
    calls = f"{reading.n_called or 'none'} at FDR < {SIGNIFICANT}"
    facts = [calls if reading.replicated else "no replicates"]
    if followers := sum(lead.followers for lead in reading.leads):
        facts.insert(0, plural(followers, "follower"))
    nearest = f"; ranked first: {', '.join(reading.nearest)}" * bool(reading.nearest)
    return f"  {reading.label}: {leads or f'no lead{nearest}'} ({'; '.join(facts)})"
