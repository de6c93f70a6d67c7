"""Result tables by name, from memory or from their files, as the figures and the page take them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

import pandas as pd

from nca_core.io.results import read_numbers, read_records, read_samples, read_texts

Tables = Mapping[str, pd.DataFrame]
"""By the stems of their files."""

_MATRICES = ("activities", "scores", "replicate_activities", "target_changes", "marker_changes")
_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    **dict.fromkeys(_MATRICES, read_numbers),
    **dict.fromkeys(("checks", "steps", "summary", "translation"), read_texts),
    "regulators": partial(read_records, index=True),
    "samples": read_samples,
}


class LazyTables(Tables):
    """Each table is made when it is first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], pd.DataFrame]]) -> None:
        self._makers = {name: cache(make) for name, make in makers.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class SavedTables(LazyTables):
    def __init__(self, paths: Mapping[str, str | Path]) -> None:
        self.paths = {name: Path(path) for name, path in paths.items()}
        super().__init__(
            {name: partial(_READERS.get(name, read_records), at) for name, at in self.paths.items()}
        )


def as_text(cells: pd.Series) -> pd.Series:
    """Names as text. What is missing is empty, as it is before a table is saved."""
    return cells.astype(object).where(cells.notna(), "").astype(str).astype(object)


def rows_of(tables: Tables, name: str) -> list[dict[str, str]]:
    """A small table's rows, as text. An absent table has none."""
    if name not in tables:
        return []
    columns = {str(column): as_text(cells) for column, cells in tables[name].items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def facts_of(tables: Tables) -> dict[str, str]:
    """The items of a fit's summary."""
    return {row["item"]: row["value"] for row in rows_of(tables, "summary")}
