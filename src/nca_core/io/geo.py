"""GEO's series matrices and platform tables."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nca_core import limits
from nca_core.errors import InputError, examples, unknown
from nca_core.io.cells import header_key
from nca_core.io.grid import Grid, find_grid
from nca_core.io.matrix import read_matrix
from nca_core.io.unpack import plain_lines, read_bytes

# In order of preference. Affymetrix's gene arrays have only the fifth, and yeast arrays the last.
_SYMBOL_COLUMNS = ["Gene symbol", "Symbol", "Gene symbols", "ILMN_Gene", "gene_assignment"]
_SYMBOL_COLUMNS += ["HGNC symbol", "Gene name", "Gene", "ORF"]
_SAMPLE_FIELDS = {
    "title": "title",
    "source_name_ch1": "source_name",
    "platform_id": "platform",
    "organism_ch1": "organism",
    "description": "description",
    "source_name_ch2": "source_name_ch2",
}

Tags = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Series:
    """`values` is probes x samples. `samples` has a row of text for each sample, by accession."""

    values: pd.DataFrame
    samples: pd.DataFrame


def read_series_matrix(path: str | Path) -> Series:
    """Read a GEO series matrix, gzipped or not.

    `samples` has the columns title, source_name, platform, organism and description, and one for
    each characteristic. Where a sample lacks a characteristic, its cell is missing.
    """
    return parse_series_matrix(read_bytes(path), path)


def is_series_matrix(data: bytes) -> bool:
    return re.match(rb"\W*!(series|sample)_", data[:64], re.IGNORECASE) is not None


def parse_series_matrix(data: bytes, path: str | Path) -> Series:
    data = plain_lines(data)
    start, end = table_span(data, "series_matrix", path)
    tags = _tags(data[:start])
    first_row = data.find(b"\n", start) + 1
    if not re.compile(rb"\S").search(data, first_row or end, end):
        files = [v for tag, values in tags if tag == "series_supplementary_file" for v in values]
        raise InputError(
            f"{path} has an empty table, as sequencing series do: GEO keeps their values in "
            f"supplementary files ({examples(files) or 'see the page of the series'}). Download "
            "the counts, and give that file as the dataset's `table:` in place of `geo:`."
        )
    header = _fields(data[start:first_row].decode(errors="replace"))
    limits.COLUMNS.check(len(header), path)
    # The columns are known to be ids and samples, whatever the first one is called.
    grid = Grid(str(path), data, "\t", ["probe", *header[1:]], start, first_row, end)
    values = read_matrix(grid)
    samples = _samples(tags, header[1:], path)
    if differing := set(samples.index).symmetric_difference(values.columns):
        raise InputError(
            f"{path}: the table's numbers and the !Sample_geo_accession line disagree about "
            f"{examples(sorted(differing))}."
        )
    return Series(values, samples.loc[values.columns].rename_axis("sample"))


def series_platforms(path: str | Path) -> list[str]:
    """The platforms of a series matrix's samples. The file must be whole."""
    data = plain_lines(read_bytes(path))
    start, _ = table_span(data, "series_matrix", path)
    tags = dict(_tags(data[:start]))
    return sorted(set(tags.get("sample_platform_id") or tags.get("series_platform_id", [])))


def table_span(data: bytes, kind: str, path: str | Path) -> tuple[int, int]:
    """The offsets of the lines between a table's two markers."""
    begin = re.search(rf"!{kind}_table_begin.*\n\s*".encode(), data)
    if not begin:
        what = kind.replace("_", " ")
        raise InputError(f"{path} is not a whole GEO {what} file: !{kind}_table_begin is missing.")
    end = data.rfind(f"!{kind}_table_end".encode(), begin.end())
    if end < 0:
        raise InputError(f"{path} is cut off: the end marker !{kind}_table_end is missing.")
    return begin.end(), data.rfind(b"\n", 0, end) + 1


def _tags(head: bytes) -> Tags:
    """The lines above the table. Submitters' text is not always valid UTF-8."""
    lines = re.split(r'\n"?(?=!)', unicodedata.normalize("NFC", head.decode(errors="replace")))
    parts = (line.partition("\t") for line in lines)
    return [(tag.strip('!" \n').lower(), _fields(rest)) for tag, _, rest in parts]


def _fields(line: str) -> list[str]:
    """GEO quotes each field, and escapes neither quotation marks nor line ends inside one."""
    line = line.rstrip()
    fields = re.findall(r'(?:"(.*?)"|([^\t]*))\t', line + "\t", re.DOTALL)
    return [" ".join((quoted or bare).split()) for quoted, bare in fields]


def _samples(tags: Tags, columns: list[str], path: str | Path) -> pd.DataFrame:
    accessions = dict(tags).get("sample_geo_accession", columns)
    if repeated := [name for name, count in Counter(accessions).items() if count > 1]:
        raise InputError(f"{path} lists a sample more than once: {examples(repeated)}.")
    rows: list[dict[str, str]] = [{} for _ in accessions]
    spellings: dict[str, str] = {}
    for tag, values in tags:
        field = tag.removeprefix("sample_")
        characteristic = field.startswith("characteristics")
        if field == tag or not (characteristic or field in _SAMPLE_FIELDS):
            continue
        if len(values) > len(rows):
            raise InputError(f"{path}: !{tag} has {len(values)} fields for {len(rows)} samples.")
        for row, value in zip(rows, values, strict=False):
            if characteristic:
                key, value = _characteristic(value, field)
                key = spellings.setdefault(key.casefold(), key)
            else:
                key = _SAMPLE_FIELDS[field]
            if value:
                row[key] = f"{row[key]}; {value}" if key in row else value
    usual = ["title", "source_name", "platform"]
    names = dict.fromkeys([*usual, *(key for row in rows for key in row)])
    limits.TEXT_CELLS.check(len(rows) * len(names), path)
    return pd.DataFrame(rows, accessions, list(names))


def _characteristic(text: str, field: str) -> tuple[str, str]:
    """The column and the value of a `key: value`. A second channel has columns of its own."""
    key, colon, value = (part.strip() for part in text.partition(":"))
    if not (colon and key):
        key, value = "characteristics", text
    if field.endswith("ch2"):
        key += "_ch2"
    if key.casefold() in ("sample", *_SAMPLE_FIELDS.values()):
        key += "_characteristic"
    return key, value


def read_platform(path: str | Path, symbol_column: str | None = None) -> pd.Series:
    """Read each probe's gene symbol: "" if it has none, and joined by /// if it has several.

    The file is GEO's curated annotation, the submitter's table, or any table with probes first.
    """
    data = read_bytes(path)
    if re.match(rb"\W*[\^!]\w", data[:64]) or b"!platform_table_begin" in data:
        data = plain_lines(data)
        start, end = table_span(data, "platform", path)
        heading, *lines = data[start:end].split(b"\n")
        header = _fields(heading.decode(errors="replace"))
        at = _symbol_position(header, symbol_column, path)
        # These tables are not quoted, their rows may end early, and most of their text is unused.
        rows = (line.split(b"\t", at + 1) for line in lines if line.strip())
        pairs = [(row[0], row[at] if at < len(row) else b"") for row in rows]
        probes, symbols = (
            [pair[side].decode(errors="replace").strip('" ') for pair in pairs] for side in (0, 1)
        )
    else:
        grid = find_grid(data, path, columns=_SYMBOL_COLUMNS)
        header = grid.header
        at = _symbol_position(header, symbol_column, path)
        if len(header) < 2:
            raise InputError(f"{path} needs a column of probes and a column of symbols.")
        cells = grid.cells(limits.TEXT_CELLS, pad=True)
        probes, symbols = cells[0 if at else 1].to_pylist(), cells[at].to_pylist()
    if header_key(header[at]) == "geneassignment":
        symbols = [_assigned_symbols(text) for text in symbols]
    listed: dict[str, dict[str, None]] = {probe: {} for probe in probes}
    for probe, symbol in zip(probes, symbols, strict=True):
        if symbol.strip("-"):
            listed[probe][symbol] = None
    genes = {probe: " /// ".join(names) for probe, names in listed.items()}
    if not any(genes.values()):
        raise InputError(f"{path} gives no probe a symbol in its column {header[at]!r}.")
    return pd.Series(genes, name="symbol").rename_axis("probe")


def _symbol_position(header: list[str], symbol_column: str | None, path: str | Path) -> int:
    keys = [header_key(name) for name in header]
    for name in _SYMBOL_COLUMNS if symbol_column is None else [symbol_column]:
        if header_key(name) in keys:
            return keys.index(header_key(name))
    if symbol_column is not None:
        raise InputError(f"{path}: {unknown('column', symbol_column, header)}")
    raise InputError(
        f"{path} has no column of gene symbols under a usual name. Set `symbol_column` to one of: "
        f"{examples(header, 40)}."
    )


def _assigned_symbols(text: str) -> str:
    """The symbols in 'accession // symbol // title // ... /// accession // symbol // ...'."""
    assignments = (part.split("//") for part in text.split("///"))
    return " /// ".join(dict.fromkeys(a[1].strip() for a in assignments if len(a) > 1))
