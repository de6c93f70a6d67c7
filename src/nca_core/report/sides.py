"""The two sides of a comparison: what up and down mean, and the samples and cells behind them."""

from collections import Counter
from typing import Any

from nca_core.plots.findings import Findings
from nca_core.plots.tables import as_text
from nca_core.plots.traits import trait_values, trajectory_bins
from nca_core.report.words import plural


class Sides:
    """Its methods take a row of `Findings.comparisons`."""

    def __init__(self, found: Findings) -> None:
        self._samples: Counter[tuple[str, str]] = Counter()
        self._cells: Counter[tuple[str, str]] = Counter()
        cells = {}
        if "sums" in found.study:
            used = found.study["sums"].loc[lambda sums: sums["used"].astype(bool)]
            sums = zip(
                as_text(used["cell_type"]), as_text(used["sample"]), used["cells"], strict=True
            )
            cells = {(kind, sample): int(count) for kind, sample, count in sums}
        if found.question == "markers":
            members = [(("", kind), count) for (kind, _), count in cells.items()]
        else:
            members = [
                ((kind, group), cells.get((kind, name), 0))
                for kind, group, name in found.samples[["cell_type", "group", "name"]].to_numpy()
            ]
        for side, count in members:
            self._samples[side] += 1
            self._cells[side] += count
        self._members = members
        self._traits = dict(list(trait_values(found).groupby("comparison")))
        bins = trajectory_bins(found).groupby(["comparison", "regulator"])["cells"].sum()
        self._along = bins.groupby("comparison").max().to_dict()

    def meaning(self, about: Any) -> str:
        if about.per and about.versus:
            return f"Up means a more positive slope for {about.group} than for {about.versus}."
        if about.kind == "survival":
            return "Up means that higher activity goes with a worse outcome; down, with a better."
        if about.kind == "trait":
            return (
                f"Up means that activity rises with {about.group}. A change is for one {about.per}."
            )
        if about.kind == "marker":
            return f"Up means more active in {about.group} than in the mean of the other types."
        if about.kind == "sample":
            return f"Up means more active in {about.group} than in the reference of its log ratios."
        one, other = (self._terms(about.cell_type, side) for side in (about.group, about.versus))
        if len(one) == len(other) == 2:
            return (
                f"This is an interaction. Up means that activity rose more, or fell less, from "
                f"{one[1]} to {one[0]} than from {other[1]} to {other[0]}. Down means that it "
                "fell more, or rose less. Neither says that it rose or fell at all."
            )
        return f"Up means more active in {about.group} than in {about.versus}."

    def behind(self, about: Any) -> str:
        if about.Index in self._along:
            return plural(int(self._along[about.Index]), "cell")
        if (values := self._traits.get(about.Index)) is not None:
            text = plural(len(values), "sample")
            if cells := sum(self._members[at][1] for at in values["sample"]):
                text += f" ({plural(cells, 'cell')})"
            if about.kind == "survival":
                text += f" with {plural(int(values['event'].sum()), 'event')}"
            return text
        if about.kind == "marker":
            others = plural(len(self._samples) - 1, "other type")
            return f"{self._size('', about.group)} against {others}" if self._samples else ""
        sides = [self._terms(about.cell_type, side) for side in (about.group, about.versus)]
        if about.kind != "groups" or not all(sides):
            return ""
        sizes = (" and ".join(self._size(about.cell_type, g) for g in side) for side in sides)
        return " against ".join(sizes)

    def _size(self, kind: str, group: str) -> str:
        cells = self._cells[kind, group]
        return plural(self._samples[kind, group], "sample") + f" ({plural(cells, 'cell')})" * (
            cells > 0
        )

    def _terms(self, kind: str, side: str) -> list[str]:
        """The group that a side is, or the two whose difference it is. A name may hold a dash."""
        pieces = side.split(" - ")
        splits = [
            [" - ".join(pieces[:at]), " - ".join(pieces[at:])] for at in range(1, len(pieces))
        ]
        known = (
            terms for terms in ([side], *splits) if all((kind, t) in self._samples for t in terms)
        )
        return next(known, [])
