"""The user's own tables: CSV, TSV or a workbook, packed or not, or an R file."""

import logging
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io.cell_files import is_r_file
from nca_core.io.formats import require_table
from nca_core.io.geo import is_series_matrix, parse_series_matrix
from nca_core.io.grid import Grid, find_grid
from nca_core.io.listed import Listed
from nca_core.io.matrix import SUMMARY_ROW, check_unique, read_matrix
from nca_core.io.measurements import read_measurements, read_turned
from nca_core.io.numbers import is_numeral
from nca_core.io.quantified import program_of
from nca_core.io.text import header_key
from nca_core.io.unpack import read_bytes

logger = logging.getLogger(__name__)


def read_expression(
    path: str | Path,
    sheet: str | None = None,
    id_column: str | None = None,
    statistic: str | None = None,
    samples: bool | pd.DataFrame = False,
    assay: str | None = None,
) -> pd.DataFrame:
    """Read a table of genes x samples, with text ids and column names. NaN is a missing value.

    Repeated ids are kept. Columns that are no samples, such as text, lengths and p-values, are left
    out with a warning. A file of bare numbers gets "1", "2", ... as ids and as names. GCT files,
    GEO series matrices and R's files work too. `sheet` picks a worksheet or an R object,
    and `assay` that object's values.

    `samples` may be the sample sheet. Its ids, in whichever column, then pick the header row and
    the samples' columns, whatever they are called, and show if they are rows instead.

    A table of test results gives a column for each comparison: its log fold change, or the
    `statistic` named. With `samples`, it gives the samples' own columns if it has any.

    `attrs["gene_names"]` maps the ids to the names beside them, if the file has such a column, and
    `attrs["gene_ids"]` to their genes' ids. `attrs["notes"]` lists what was decided, in sentences.
    `attrs["channels"]` has what a two-colour series says of each array's dyes.
    """
    if is_r_file(path):
        from nca_core.io import r_data

        return r_data.read_r_expression(path, sheet, assay, id_column, statistic, samples)
    if assay is not None:
        raise InputError(f"{path} is no file of R objects, so it has no assay {assay!r}.")
    require_table(path)
    return parse_expression(read_bytes(path), path, sheet, id_column, statistic, samples)


def parse_expression(
    data: bytes,
    path: str | Path,
    sheet: str | None = None,
    id_column: str | None = None,
    statistic: str | None = None,
    samples: bool | pd.DataFrame = False,
) -> pd.DataFrame:
    """As `read_expression`, from the content of a file."""
    if is_series_matrix(data):
        series = parse_series_matrix(data, path)
        if "source_name_ch2" in series.samples:
            fields = ["title", "source_name", "source_name_ch2", "label"]
            series.values.attrs["channels"] = series.samples.filter(fields).to_dict("index")
        return series.values
    listed = Listed(samples) if isinstance(samples, pd.DataFrame) else None
    grid = find_grid(data, path, sheet, matrix=True, listed=listed)
    del data
    if (program := program_of(grid)) not in (None, "HTSeq"):
        raise InputError(
            f"{path} is {program}'s file of one sample. Give those of all samples as a dataset's "
            f"`files:`, with a * for the sample's name, as in `files: quants/*/quant.sf`."
        )
    if listed and (key := _column_of_samples(grid, listed)) is not None:
        return read_turned(grid, key, listed)
    return read_measurements(grid, id_column, statistic, bool(listed or samples))


def _column_of_samples(grid: Grid, listed: Listed) -> int | None:
    rows = memoryview(grid.data)[grid.start :]
    return listed.column_in(rows, grid.separator, len(grid.header), len(grid.samples))


def read_features(path: str | Path) -> pd.DataFrame:
    """Read a matrix in which every column of numbers counts, whatever it is called."""
    require_table(path)
    return read_matrix(find_grid(read_bytes(path), path, matrix=True))


def read_table(
    path: str | Path,
    sheet: str | None = None,
    columns: Collection[str] = (),
    header: bool | None = True,
) -> pd.DataFrame:
    """Read a table with every cell as text, trimmed. An empty cell is "".

    `columns` are the names that the caller looks for. They help to find the header, and a column
    that differs from one only in case, spaces or punctuation takes its spelling. With
    `header=False` the first row is data, and with `header=None` it is data unless it holds one of
    `columns`. A column with no name is called by its number, from "1".

    Columns that share a name are kept once if they are the same, and are otherwise numbered, as
    "Protocol REF (1)" and "Protocol REF (2)". That is refused for a name in `columns`.
    """
    if is_r_file(path):
        grid = find_grid(_r_table_text(path, sheet), path, None, columns)
    else:
        require_table(path)
        grid = find_grid(read_bytes(path), path, sheet, columns)
    has_header = grid.named if header is None else header
    return text_table(grid if has_header else grid.without_header(), columns, repeats=True)


def _r_table_text(path: str | Path, name: str | None) -> bytes:
    from nca_core.io.r_data import read_r_table

    table = read_r_table(path, name)
    named = not isinstance(table.index, pd.RangeIndex)
    label = table.index.name or "row_names"
    return table.to_csv(sep="\t", index=named, index_label=label, float_format="%.15g").encode()


def text_table(grid: Grid, columns: Collection[str] = (), repeats: bool = False) -> pd.DataFrame:
    """The cells of a table as text; see `read_table`."""
    cells = grid.cells(limits.TEXT_CELLS, pad=True)
    headless = grid.start == grid.top
    header = [""] * len(grid.header) if headless else grid.header
    used = [
        at for at, name in enumerate(header) if name or pc.any(pc.not_equal(cells[at], "")).as_py()
    ]
    # Without a header, columns are known by position: an empty one between others stays.
    kept = [(header[at], cells[at]) for at in (range(used[0], used[-1] + 1) if headless else used)]
    spellings = {header_key(name): name for name in columns}
    names = [
        spellings.get(header_key(name), name) or str(at + 1) for at, (name, _) in enumerate(kept)
    ]
    named = [(name, cells) for name, (_, cells) in zip(names, kept, strict=True)]
    if repeats:
        named = _numbered(named, columns)
    check_unique([name for name, _ in named], grid.name)
    table = pd.DataFrame({name: cells.to_pandas() for name, cells in named})
    label, *rest = table.iloc[-1]
    if (
        len(table) > 1
        and re.match(SUMMARY_ROW, label)
        and all(not cell or is_numeral(cell) for cell in rest)
    ):
        logger.warning("%s: left out the summary row %s.", grid.name, label)
        table = table.iloc[:-1]
    if len(table) > 1 and not "".join(table.iloc[0]).strip("-"):  # A rule, or a row of no units.
        table = table.iloc[1:].reset_index(drop=True)
    return table


def _numbered(
    named: list[tuple[str, pa.ChunkedArray]], wanted: Collection[str]
) -> list[tuple[str, pa.ChunkedArray]]:
    """None of the columns that share a name keeps it, so none can be taken for the other."""
    counts = Counter(name for name, _ in named)
    distinct = {
        (name, tuple(cells.to_pylist()) if counts[name] > 1 else ()): (name, cells)
        for name, cells in named
    }.values()
    counts, seen = Counter(name for name, _ in distinct), Counter[str]()
    numbered = []
    for name, cells in distinct:
        seen[name] += 1
        alone = counts[name] == 1 or name in wanted
        numbered.append((name if alone else f"{name} ({seen[name]})", cells))
    return numbered
