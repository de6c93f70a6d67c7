"""Each chart, described once. `drawing` makes a figure of it, and the report's script a live one.

A chart is drawn from rows. It names the columns that give each mark its place and colour.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

# Okabe and Ito's colour-blind-safe palette, then two greys.
COLOURS = [
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"),
    *("#777777", "#BBBBBB"),
]
GREY, PALE = COLOURS[-2:]
DOWN, UP = COLOURS[:2]
STATES = {
    "quiet": "#CDD1D6",
    "unknown, not a lead": "#A5A5A5",
    "down, not a lead": "#7FB8D8",
    "up, not a lead": "#EAAE7F",
    "unknown": "#555555",
    "down": DOWN,
    "up": UP,
}
"""The colours of a ranking's rows, in the order of drawing."""


@dataclass(frozen=True)
class Axis:
    column: str
    title: str = ""
    scale: Literal["number", "names", "times", "p"] = "number"
    """Names keep the rows' order. Times are sorted and evenly spaced. A p-value is -log10."""
    bold: str = ""
    """The column that says which names stand out."""


@dataclass(frozen=True)
class Mark:
    """A chart's values lie along x if y has names, and else along y.

    bar, range, band: from `start` (or zero) to the value: thick, thin, or shaded along x
    point, ring, dot: filled, hollow, or small and black
    tick: a short upright stroke
    line, step: through the rows
    tile: coloured by the column `of`
    name: the text of the column `of`, beside its point
    """

    kind: Literal[
        "bar", "range", "band", "point", "ring", "dot", "tick", "line", "step", "tile", "name"
    ]
    of: str = ""
    """The column of the values, if it is not the axis's."""
    start: str = ""
    only: str = ""
    """The column that says which rows are drawn."""
    mean: bool = False
    """Draw the mean of each place."""
    black: bool = False


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    by: str = ""
    """The column whose values get a colour each."""
    colours: Mapping[str, str] = field(default_factory=dict)
    """Of those values, where they are fixed."""
    legend: bool = True

    def titled(self, x: str = "", y: str = "") -> "Chart":
        """With other titles on its axes."""
        across, up = (
            replace(self.x, title=x or self.x.title),
            replace(self.y, title=y or self.y.title),
        )
        return replace(self, x=across, y=up)


_CHANGE = Axis("difference", "change in activity")
_HOURS = Axis("time", "hours, evenly spaced", "times")
_ACTIVITY = Axis("activity", "activity")
_REGULATORS = Axis("label", scale="names")
_INTERVAL = Mark("range", "upper", "lower", black=True)
_POINT, _LINE = Mark("point"), Mark("line")

CHARTS = {
    "ranks": Chart(
        _CHANGE, replace(_REGULATORS, bold="lead"), (Mark("bar"), _INTERVAL), "state", STATES, False
    ),
    "volcano": Chart(
        _CHANGE,
        Axis("p_value", "-log10 p-value", "p"),
        (_POINT, Mark("name", "label", only="lead")),
        "state",
        STATES,
        legend=False,
    ),
    "scores": Chart(
        _REGULATORS,
        Axis("comparison", scale="names"),
        (Mark("tile", "score"), Mark("dot", only="called")),
    ),
    "course": Chart(
        _HOURS,
        _CHANGE,
        (Mark("band", "upper", "lower"), _LINE, Mark("ring"), Mark("point", only="called")),
        "line",
    ),
    "own_course": Chart(_HOURS, Axis("own_change", "log2 ratio"), (_LINE, _POINT), "line"),
    "replicates": Chart(
        _ACTIVITY, Axis("line", scale="names"), (_POINT, Mark("tick", mean=True)), "group"
    ),
    "timed_replicates": Chart(_HOURS, _ACTIVITY, (_POINT, Mark("line", mean=True)), "condition"),
    "activities": Chart(Axis("sample", scale="names"), _REGULATORS, (Mark("tile", "activity"),)),
    "targets": Chart(
        Axis("change", "log2 change"),
        Axis("target", scale="names"),
        (Mark("bar"),),
        "regulation",
        {"activated": COLOURS[2], "repressed": COLOURS[4]},
    ),
    "trait": Chart(Axis("value"), _ACTIVITY, (_POINT, Mark("line", "slope", black=True))),
    "levels": Chart(
        _ACTIVITY, Axis("level", scale="names"), (_POINT, Mark("tick", mean=True, black=True))
    ),
    "survival": Chart(
        Axis("value", "time"),
        Axis("surviving", "share without the event"),
        (Mark("step"), Mark("tick", only="censored")),
        "half",
        {"high activity": UP, "low activity": DOWN},
    ),
    "trajectory": Chart(Axis("position", scale="times"), _REGULATORS, (Mark("tile", "activity"),)),
    "pca": Chart(Axis("pc1"), Axis("pc2"), (_POINT, Mark("name", "sample", only="named")), "kind"),
    "distributions": Chart(
        Axis("median", "log2 value"),
        Axis("sample", scale="names"),
        (Mark("range", "q95", "q05"), Mark("bar", "q75", "q25"), Mark("tick", black=True)),
    ),
    "ma": Chart(
        Axis("level", "mean log2 level"), Axis("departure", "sample minus mean"), (_LINE,), "sample"
    ),
    "changed_genes": Chart(
        Axis("total", "genes, against the control"),
        Axis("group", scale="names"),
        (Mark("bar", start="before"),),
        "direction",
        {"up": UP, "down": DOWN},
    ),
}
