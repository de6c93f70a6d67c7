"""Where the table is in a text file: its separator, its header and its first row."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io.listed import Listed
from nca_core.io.numbers import is_missing, is_numeral
from nca_core.io.text import header_key, is_id_header

_SAMPLE_ROWS = 200
_SAMPLE_BYTES = 1 << 18
_HEADER_ROWS = 12
NOTES = ("#", "```", "sep=")


@dataclass(frozen=True)
class Row:
    """A record, and the offsets in the file at which it starts and ends."""

    cells: list[str]
    start: int
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_numbers(self) -> bool:
        return any(is_numeral(cell) or (cell and is_missing(cell)) for cell in self.cells)

    @property
    def is_distinct(self) -> bool:
        return len(set(filter(None, self.cells))) == self.filled

    @property
    def is_note(self) -> bool:
        return self.cells[0].startswith(NOTES)


def records(
    data: bytes, start: int, separator: str, name: str, strict: bool = True
) -> Iterator[Row]:
    """The records from an offset on, without the empty ones."""
    stream = io.BytesIO(data)
    stream.seek(start)
    lines = (line.decode(errors="replace") for line in stream)
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            limits.COLUMNS.check(len(cells), name)
            row = Row([cell.strip() for cell in cells], start, stream.tell())
            if any(row.cells):
                yield row
            start = row.end
    except csv.Error:
        raise InputError(
            f"{name}, line {line_at(data, start)}: a quotation mark is misplaced or never closed, "
            f"or a cell is longer than {csv.field_size_limit():,} characters."
        ) from None


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def sample(data: bytes, separator: str, name: str) -> list[Row]:
    """The first records: enough to see past the notes above a table."""
    rows: list[Row] = []
    plain = 0
    for row in islice(records(data, 0, separator, name, strict=False), 100 * _SAMPLE_ROWS):
        rows.append(row)
        plain += not row.is_note
        if plain >= _SAMPLE_ROWS or (plain >= 10 and row.end > _SAMPLE_BYTES):
            break
    return rows


def find_separator(data: bytes, name: str) -> str:
    """The separator that splits the most rows into the same number of fields.

    A tab is rarely part of a text, so it wins outright. Spaces count only if nothing else does.
    """
    agreeing: dict[str, int] = {}
    failure = None
    for separator in "\t;, ":
        if separator == " " and agreeing:
            break
        try:
            rows = sample(data, separator, name) if separator.encode() in data else []
        except InputError as error:  # With the wrong separator, a wide row is one huge cell.
            failure = failure or error
            continue
        widths = [len(row.cells) for row in rows if not row.is_note]
        split = Counter(width for width in widths if width > 1)
        if split and 2 * split.total() >= len(widths):
            if separator == "\t":
                return separator
            agreeing[separator] = max(split.values())
    if failure and not agreeing:
        raise failure
    return max(agreeing, key=agreeing.__getitem__, default="\t")


def usual_width(rows: list[Row]) -> int:
    """The commonest number of fields; of equally common ones, the largest."""
    widths = Counter(len(row.cells) for row in [r for r in rows if not r.is_note] or rows)
    return max(widths, key=lambda width: (widths[width], width))


def named_header(rows: list[Row], first: int, names: Collection[str]) -> int | None:
    """The row near `first` that holds the most of the expected column names, if any does."""
    keys = {header_key(name) for name in names}
    found = [len(keys.intersection(map(header_key, row.cells))) for row in rows[: first + 3]]
    best = max(range(len(found)), key=lambda at: (found[at], -abs(at - first)))
    if found[first] and rows[first].filled >= rows[best].filled:
        return first
    # A lone match in a title or among the data is chance.
    return best if found[best] > (best != first) else None


def matrix_header(rows: list[Row], first: int) -> int:
    """The last row above the numbers that starts with "gene" or the like; otherwise `first`."""
    fullest = max(row.filled for row in rows[first:])
    header = first
    for at, row in enumerate(rows[first:], first):
        if row.filled >= fullest and header_key(row.cells[0]) and is_id_header(row.cells[0]):
            # A header of times has numbers, but so has the row of a gene called IDS.
            header = at if not row.has_numbers or rows[header].filled < fullest - 1 else header
        if row.has_numbers and (row.filled >= fullest or row.filled > 2):
            break
    # MAGE-TAB names the samples in one row, and says what was measured in the next.
    if header > first and not rows[header].is_distinct and rows[header - 1].is_distinct:
        return header - (rows[header - 1].filled >= fullest - 1)
    return header


def listed_header(rows: list[Row], usual: int, listed: Listed) -> int | None:
    """The row that names most of a sheet's samples, if any does; of equals, the nearest to `usual`.

    Below `usual`, numbers are values. Above it, names with gaps between them stand over groups.
    """
    found = []
    for at, row in enumerate(rows[: usual + _HEADER_ROWS]):
        places = listed.among(["" if at > usual and is_numeral(c) else c for c in row.cells])
        gaps = at != usual and places and not all(row.cells[places[0] : places[-1]])
        found.append(
            0
            if gaps or (at != usual and 2 * len(row.cells) < len(rows[usual].cells))
            else len(places)
        )
    best = max(range(len(found)), key=lambda at: (found[at], -abs(at - usual)))
    return best if found[best] else None


def subheadings(below: list[Row], samples: list[int]) -> list[Row]:
    """The rows between the header and the numbers, which have words in each sample's column."""

    def has_words(row: Row) -> bool:
        cells = [row.cells[at] for at in samples if at < len(row.cells)]
        return not any(map(is_numeral, cells)) and 2 * sum(map(is_missing, cells)) < len(cells)

    found = list(takewhile(has_words, below[:_HEADER_ROWS]))
    return found if any(row.has_numbers for row in below[len(found) :][:1]) else []


def first_row(rows: list[Row]) -> int:
    """The position of the table's first row, below any titles, comments and group names."""
    plain = [row for row in rows if not row.is_note] or rows
    fullest = max(row.filled for row in plain)
    for at, row in enumerate(rows[:-1]):
        below = rows[at + 1]
        if row.is_note:
            if row.filled >= max(fullest, 2) and below.has_numbers and not below.is_note:
                return at
        elif not _is_title(row, below, rows[at + 2 : at + 3], fullest):
            return at
    return len(rows) - 1


def _is_title(row: Row, below: Row, further: list[Row], fullest: int) -> bool:
    if row.filled >= fullest:
        return False
    if row.filled == 1:
        # Above a single column of numbers, its name may stand alone.
        return not row.has_numbers and (fullest > 2 or not below.has_numbers)
    header_below = not below.has_numbers and any(other.has_numbers for other in further)
    sparse = 2 * row.filled < fullest and not below.has_numbers
    return below.filled >= row.filled and (sparse or (header_below and below.filled > row.filled))
