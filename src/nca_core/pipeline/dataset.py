"""From a dataset's files to its values and its sample sheet."""

from itertools import count
from pathlib import Path

import pandas as pd

from nca_core.config.datasets import Dataset, SamplePatterns
from nca_core.errors import InputError
from nca_core.expression.design import assign_controls
from nca_core.expression.metadata import draft_sheet, draw_sheet, require_no_problems
from nca_core.expression.sheet import SHEET_COLUMNS, match_samples, parse_sheet
from nca_core.io.geo import read_platform, read_series_matrix
from nca_core.io.output import whole_file
from nca_core.io.tables import read_expression, read_table


def read_dataset(
    settings: Dataset, values_file: str | Path, folder: str | Path
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The values, and their sheet if there is one, with `reference` if there is a control.

    Where the sheet cannot be drawn from the metadata, a draft is left in `folder`.
    """
    if settings.table:
        values = read_expression(values_file, settings.worksheet, settings.id_column)
        metadata = pd.DataFrame({"title": values.columns}, values.columns)
    else:
        series = read_series_matrix(values_file)
        values, metadata = series.values, series.samples

    if path := settings.sheet_file:
        table = read_table(path, columns=SHEET_COLUMNS)
        try:
            return values, _design(table, values, settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if settings.samples is None and not settings.has_design and (settings.table or settings.ratios):
        return values, None

    drawn = None
    try:
        if not isinstance(settings.samples, SamplePatterns):
            raise InputError("The dataset has no `samples` to say which sample is what.")
        drawn = draw_sheet(metadata, settings.samples, settings.time_unit)
        return values, _design(require_no_problems(drawn), values, settings)
    except InputError as error:
        draft = _write_draft(draft_sheet(metadata, drawn), Path(folder))
        raise InputError(
            f"{error} A draft sample sheet is in {draft}. Copy it, correct its conditions and "
            "times, give the copy as `samples:`, and name the control condition in `control:`."
        ) from None


def read_annotation(settings: Dataset, files: list[str]) -> pd.Series | None:
    """Each probe's symbols, if the dataset has a file for them."""
    return read_platform(files[0], settings.symbol_column) if files else None


def _design(table: pd.DataFrame, values: pd.DataFrame, settings: Dataset) -> pd.DataFrame:
    sheet = match_samples(parse_sheet(table, settings.time_unit), values.columns)
    if settings.control is None:
        return sheet
    return assign_controls(sheet, settings.control, settings.time_unit)


def _write_draft(draft: pd.DataFrame, folder: Path) -> Path:
    """An earlier draft may hold the user's edits, so a different one gets a new name."""
    content = draft.to_csv(sep="\t", index=False).encode()
    paths = (folder / f"samples_draft{number if number > 1 else ''}.tsv" for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    with whole_file(path) as scratch:
        scratch.write_bytes(content)
    return path
