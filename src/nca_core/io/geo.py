"""GEO's series matrices: their values, and what they say about the samples."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nca_core import limits
from nca_core.errors import InputError, examples
from nca_core.io.grid import Grid
from nca_core.io.matrix import read_matrix
from nca_core.io.unpack import plain_lines, read_bytes

_SAMPLE_FIELDS = {
    "title": "title",
    "source_name_ch1": "source_name",
    "platform_id": "platform",
    "organism_ch1": "organism",
    "description": "description",
    "source_name_ch2": "source_name_ch2",
    "label_ch1": "label",
}

_SOFT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\^(DATABASE|DATASET|SERIES|SAMPLE) *=", re.I)

Tags = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Series:
    """`values` is probes x samples. `samples` has a row of text for each sample, by accession."""

    values: pd.DataFrame
    samples: pd.DataFrame


@dataclass(frozen=True)
class SeriesHead:
    """All of a series matrix but its values. `files` names the submitter's supplementary files."""

    samples: pd.DataFrame
    platforms: list[str]
    files: list[str]
    has_values: bool

    def advice(self) -> str:
        """What to do about a series without values."""
        return (
            "Keep `geo:`, and add `table:` with the submitter's counts: a file of yours, or the "
            f"name of a supplementary file ({examples(self.files) or 'the series lists none'})."
        )


def read_series_matrix(path: str | Path) -> Series:
    """Read a GEO series matrix, gzipped or not.

    `samples` has the columns title, source_name, platform, organism and description, and one for
    each characteristic. Where a sample lacks a characteristic, its cell is missing.
    """
    return parse_series_matrix(read_bytes(path), path)


def read_series_head(path: str | Path) -> SeriesHead:
    """Read a series matrix's metadata. The file must be whole, but its table may be empty."""
    return _split(read_bytes(path), path)[0]


def is_series_matrix(data: bytes) -> bool:
    """Whether this is a series matrix, or one of the SOFT files that are taken for one."""
    return bool(re.match(rb"\W*!(series|sample)_", data[:64], re.I) or _SOFT.match(data))


def parse_series_matrix(data: bytes, path: str | Path) -> Series:
    head, grid = _split(data, path)
    if not head.has_values:
        raise InputError(f"{path} has an empty table, as sequencing series do. {head.advice()}")
    values = read_matrix(grid)
    if differing := set(head.samples.index).symmetric_difference(values.columns):
        raise InputError(
            f"{path}: the table's numbers and the !Sample_geo_accession line disagree about "
            f"{examples(sorted(differing))}."
        )
    return Series(values, head.samples.loc[values.columns].rename_axis("sample"))


def _split(data: bytes, path: str | Path) -> tuple[SeriesHead, Grid]:
    if _SOFT.match(data):
        named = re.search(rb"(?:\^SERIES|_reference_series|_series_id) *= *(GSE\d+)", data)
        series = named[1].decode() if named else "GSE..."
        raise InputError(
            f"{path} is a GEO SOFT file, which is not read. Give the series matrix instead: "
            f"`geo: {series}` in a dataset, or the file {series}_series_matrix.txt.gz."
        )
    data = plain_lines(data)
    start, end = table_span(data, "series_matrix", path)
    tags = _tags(data[:start])
    first_row = data.find(b"\n", start, end) + 1 or end
    header = split_fields(data[start:first_row].decode(errors="replace"))
    limits.COLUMNS.check(len(header), path)
    last = dict(tags)
    urls = (url for tag, values in tags if tag == "series_supplementary_file" for url in values)
    head = SeriesHead(
        _samples(tags, header[1:], path).rename_axis("sample"),
        sorted(set(last.get("sample_platform_id") or last.get("series_platform_id", []))),
        [url.rpartition("/")[2] for url in urls],
        re.compile(rb"\S").search(data, first_row, end) is not None,
    )
    # The columns are known to be ids and samples, whatever the first one is called.
    return head, Grid(str(path), data, "\t", ["probe", *header[1:]], start, first_row, end)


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
    return [(tag.strip('!" \n').lower(), split_fields(rest)) for tag, _, rest in parts]


def split_fields(line: str) -> list[str]:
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
