"""Writing results: whole files or none, with text that stays text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the name `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a TSV. A named index becomes the first column; an unnamed one is left out."""
    with whole_file(path) as scratch:
        table.to_csv(scratch, sep="\t", index=table.index.name is not None)


def read_result(path: str | Path, text: tuple[str, ...] = (), index: bool = False) -> pd.DataFrame:
    """Read back a table from `write_table`.

    The columns in `text` stay text even if they look like numbers. With `index`, so does the first
    column, which becomes the index.
    """
    kinds: dict[str | int, type] = dict.fromkeys([*text, *([0] if index else [])], str)
    table = pd.read_csv(path, sep="\t", dtype=kinds, keep_default_na=False, na_values=[""])
    return table.set_index(table.columns[0]) if index else table
