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
    view: str = ""
    """The one of `entries.VIEWS` that shows it, if a plain table will not do."""
    more: tuple[str, ...] = ()
    """The further files that its view reads."""
