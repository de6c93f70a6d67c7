"""A dataset's sample sheet: from its file, or drawn from the metadata."""

from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.config.datasets import Dataset, SampleTable
from nca_core.errors import InputError, naming
from nca_core.expression.comparisons import plan_comparisons
from nca_core.expression.design import assign_controls
from nca_core.expression.metadata import draft_sheet, draw_sheet, require_no_problems
from nca_core.expression.sheet import SHEET_COLUMNS, match_samples, parse_sheet
from nca_core.io.output import whole_file
from nca_core.io.tables import read_table
from nca_core.pipeline.source import Source


def read_sheet(settings: Dataset, source: Source, folder: str | Path) -> pd.DataFrame | None:
    """The sample sheet if there is one, with `reference` if there is a control.

    Where the sheet cannot be drawn from the metadata, a draft is left in `folder`.
    """
    given = settings.samples
    if isinstance(given, SampleTable):
        table = read_table(given.table, columns=[*SHEET_COLUMNS, *given.condition])
        with naming(given.table):
            sheet = _design(table, source, settings, condition=given.condition, time=given.time)
            return _unconfounded(sheet)
    if given is None and not settings.has_design and (settings.table or settings.ratios):
        return None

    drawn = None
    try:
        if given is None:
            raise InputError("The dataset has no `samples` to say which sample is what.")
        drawn = draw_sheet(source.metadata, given, settings.time_unit, settings.adjust or ())
        sheet = _design(require_no_problems(drawn), source, settings)
    except InputError as error:
        draft = _write_draft(draft_sheet(source.metadata, drawn), Path(folder))
        raise InputError(
            f"{error} A draft sample sheet is in {draft}. Copy it, correct its conditions and "
            "times, give the copy as `samples:`, and name the control condition in `control:`."
        ) from None
    return _unconfounded(sheet)


def _design(table: pd.DataFrame, source: Source, settings: Dataset, **columns: Any) -> pd.DataFrame:
    samples, unit = source.values.columns, settings.time_unit
    sheet = parse_sheet(table, unit, adjust=settings.adjust, samples=samples, **columns)
    sheet = match_samples(sheet, samples)
    return sheet if settings.control is None else assign_controls(sheet, settings.control, unit)


def _unconfounded(sheet: pd.DataFrame) -> pd.DataFrame:
    """Stop before the slow steps if a group cannot be compared with its control."""
    if "reference" in sheet:
        plan_comparisons(sheet)
    return sheet


def _write_draft(draft: pd.DataFrame, folder: Path) -> Path:
    """An earlier draft may hold the user's edits, so a different one gets a new name."""
    content = draft.to_csv(sep="\t", index=False).encode()
    paths = (folder / f"samples_draft{number if number > 1 else ''}.tsv" for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    with whole_file(path) as scratch:
        scratch.write_bytes(content)
    return path
