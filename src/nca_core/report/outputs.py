"""The outputs that a run must make, each with the caption that the report gives it."""

from dataclasses import dataclass
from typing import Literal

ReportSection = Literal["results", "quality", "discarded", "studies", "claims"]


@dataclass(frozen=True)
class Output:
    """A table (.tsv) or a figure (.png). `group` is the heading that it stands under."""

    path: str
    section: ReportSection
    group: str
    title: str
    caption: str


@dataclass(frozen=True)
class FitFiles:
    """`tables` holds the paths of a fit's tables and its dataset's, by name."""

    dataset: str
    title: str
    folder: str
    tables: dict[str, str]
    figures: list[str]
