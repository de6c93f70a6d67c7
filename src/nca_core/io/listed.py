"""Where a table names the samples that its sheet lists: in which row, or down which column."""

import csv
import io
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from nca_core.io.numbers import is_numeral
from nca_core.io.text import sample_key
from nca_core.io.unpack import count_lines

_LEADING_COLUMNS = 20
_LEADING_BYTES = 2000


class Listed:
    """The cells of a sample sheet, any of whose columns may hold the ids."""

    def __init__(self, sheet: pd.DataFrame) -> None:
        columns = [column for _, column in sheet.items()]
        if not pd.api.types.is_integer_dtype(sheet.index):
            columns.append(sheet.index.to_series())
        self._cells = [column.astype("string").fillna("").tolist() for column in columns]
        self.columns = [set(map(sample_key, set(cells))) - {""} for cells in self._cells]
        self.headings = {sample_key(name) for name in sheet.columns}
        self.n_rows = len(sheet)

    def among(self, cells: Sequence[str]) -> list[int]:
        """The positions of the samples, by the sheet's column that names most of these cells.

        One name alone may be chance, and names that all repeat are conditions.
        """
        keys = list(map(sample_key, cells))
        once = {key for key, count in Counter(keys).items() if count == 1}
        ids = max(self.columns, key=lambda column: len(once & column), default=set())
        if len(once & ids) < min(2, self.n_rows):
            return []
        return [at for at, key in enumerate(keys) if key in ids]

    def lists(self, name: str) -> bool:
        return any(sample_key(name) in column for column in self.columns)

    def within(self, names: Sequence[str]) -> list[str] | None:
        """The sheet's id in each of these names, such as GSM12 in GSM12_liver, if each has its own.

        Numbers alone are no evidence, and neither are columns that disagree on a name's row.
        """
        parts = [_runs_of_words(name) for name in names]
        found = {}
        for cells in self._cells:
            rows: dict[str, list[int]] = {}
            for row, cell in enumerate(cells):
                rows.setdefault(sample_key(cell), []).append(row)
            hits = [[key for key in own if key in rows and not key.isdecimal()] for own in parts]
            places = tuple(tuple(rows[own[0]]) for own in hits if len(own) == 1)
            if len(set(places)) == len(names) > 1:
                found[places] = [cells[own[0]] for own in places]
        return next(iter(found.values())) if len(found) == 1 else None

    def column_in(self, rows: memoryview, separator: str, width: int, in_header: int) -> int | None:
        """The column that names the samples, if these rows of a table are samples.

        A sheet may also name genes, such as those knocked out, or hold numbers that are some
        gene's id. So the table must be wider than long, or most of its rows must be listed.
        If the header has some listed names too, `in_header` of them, only the latter will do.
        """
        n_rows = count_lines(rows)
        if n_rows > max(width, 2 * self.n_rows) or 2 * in_header >= width - 1:
            return None
        columns: dict[int, list[str]] = {}
        for line in io.BytesIO(rows):
            start = line[:_LEADING_BYTES].decode(errors="replace")
            cells = dict(
                enumerate(next(csv.reader([start], delimiter=separator))[:_LEADING_COLUMNS])
            )
            cells[width - 1] = line.rpartition(separator.encode())[2].decode(errors="replace")
            for at, cell in cells.items():
                # Counts may equal the sheet's ages or replicates: numbers are ids only at the left.
                if at < width and not (at and is_numeral(cell.strip())):
                    columns.setdefault(at, []).append(cell.strip('"\n'))
        found = {at: len(self.among(column)) for at, column in columns.items()}
        best = max(found, key=found.__getitem__, default=0)
        enough = 0 if width > n_rows and not in_header else n_rows / 2
        return best if found.get(best, 0) > enough else None


def _runs_of_words(name: str) -> set[str]:
    words = sample_key(name).split(".")
    runs = {".".join(words[a : b + 1]) for a in range(len(words)) for b in range(a, len(words))}
    return runs - {""}
