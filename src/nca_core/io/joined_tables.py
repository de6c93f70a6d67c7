"""Several tables of one study, side by side."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core import limits
from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io.listed import Listed
from nca_core.io.tables import read_expression
from nca_core.io.text import header_key

logger = logging.getLogger(__name__)


def join_tables(
    files: Mapping[str, Path], sheet: pd.DataFrame | None, id_column: str | None, column: str | None
) -> pd.DataFrame:
    """The genes that all tables have. A sample that several have is kept once."""
    origin = next(iter(files.values()))
    columns: dict[str, tuple[Path, Floats]] = {}
    attrs: list[dict[str, Any]] = []
    shared, most = set(), 0
    for name, path in files.items():
        table = _one_table(name, path, sheet, id_column, column)
        most = max(most, len(table))
        if not attrs:
            ids, in_all = table.index, np.ones(len(table), bool)
        attrs.append(table.attrs if not attrs else _decisions(table.attrs))
        rows = _rows_of(ids, table.index)
        in_all &= rows >= 0
        if 2 * in_all.sum() < min(len(ids), len(table)):
            raise InputError(
                f"{path} shares few genes with the files before it: it has ids such as "
                f"{examples(table.index[:3])}, and {origin} has {examples(ids[:3])}."
            )
        limits.MATRIX_CELLS.check(len(ids) * (len(columns) + table.shape[1]), "The joined table")
        for sample, values in zip(table.columns, table.to_numpy().T, strict=True):
            if sample in columns:
                _require_same(sample, columns[sample], (path, values[rows]), in_all)
                shared.add(sample)
            else:
                columns[sample] = path, values[rows]
    names, joined = list(columns), np.empty((len(columns), in_all.sum()))
    for at, sample in enumerate(names):
        joined[at] = columns.pop(sample)[1][in_all]
    notes = [f"The files were joined by their ids, and hold {len(names):,} samples."]
    if shared:
        notes.append(f"Samples that several files have count once: {examples(sorted(shared))}.")
    if most > in_all.sum():
        logger.warning(
            "Only the %d rows that all files have are kept; one file has %d.", in_all.sum(), most
        )
    result = pd.DataFrame(joined.T, ids[in_all], names, copy=False)
    notes += dict.fromkeys(note for each in attrs for note in each.get("notes", ()))
    result.attrs = attrs[0] | {"notes": notes}
    for key in ("scale", "statistic"):
        if len({each.get(key) for each in attrs}) > 1:
            result.attrs.pop(key, None)
    return result


def _decisions(attrs: dict[Any, Any]) -> dict[str, Any]:
    return {key: attrs[key] for key in ("notes", "scale", "statistic") if key in attrs}


def _one_table(
    name: str, path: Path, sheet: pd.DataFrame | None, id_column: str | None, column: str | None
) -> pd.DataFrame:
    table = read_expression(path, id_column=id_column, samples=False if sheet is None else sheet)
    if column is not None:
        chosen = [own for own in table.columns if header_key(own) == header_key(column)]
        if not chosen:
            raise InputError(f"{path}: {unknown('column', column, table.columns)}")
        table = table[chosen[:1]]
    if table.shape[1] == 1:
        listed = None if sheet is None or column is not None else Listed(sheet)
        if not (listed and listed.lists(table.columns[0]) and not listed.lists(name)):
            table.columns = pd.Index([name])
    return table


def _rows_of(ids: pd.Index, own: pd.Index) -> Any:
    """Where a table has each of the ids, or -1. Repeats of an id are matched in their order."""
    if own.equals(ids):
        return np.arange(len(ids))
    wanted, held = (
        pd.MultiIndex.from_arrays([index, index.to_series().groupby(level=0).cumcount().to_numpy()])
        for index in (ids, own)
    )
    return held.get_indexer(wanted)


def _require_same(
    sample: str, one: tuple[Path, Floats], other: tuple[Path, Floats], rows: Any
) -> None:
    if not np.allclose(one[1][rows], other[1][rows], rtol=1e-4, equal_nan=True):
        raise InputError(
            f"{one[0]} and {other[0]} both have a column {sample!r}, with different values. If "
            "each file is one sample, say which of its columns to take, as in "
            f"`column: {sample}`. If these are two samples, rename one."
        )
