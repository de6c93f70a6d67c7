"""Platform tables and other annotations: the gene symbols of a table's row ids."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from nca_core import limits
from nca_core.errors import InputError, examples, unknown
from nca_core.io.geo import split_fields, table_span
from nca_core.io.grid import find_grid
from nca_core.io.text import header_key
from nca_core.io.unpack import plain_lines, read_bytes

# In order of preference. Affymetrix's gene arrays have only the fifth, and yeast arrays the last.
_SYMBOL_COLUMNS = ["Gene symbol", "Symbol", "Gene symbols", "ILMN_Gene", "gene_assignment"]
_SYMBOL_COLUMNS += ["HGNC symbol", "Gene name", "External gene name", "Gene", "ORF"]
# How RefSeq ends a transcript's title: "tumor protein p53 (TP53), transcript variant 1, mRNA".
_IN_TITLE = re.compile(r"\(([\w.@-]+)\), (?:transcript variant|[\w -]{0,24}RNA)")
_VERSIONED = re.compile(r"(ens[a-z]*\d+|[nx][mr]_\d+)\.\d+")
_NO_SYMBOL = {"-", "--", "---", "na", "n/a", "refseq", "ensembl", "genbank"}
_ENOUGH = 0.5
"""A column that serves this share of the rows ends the search for a better one."""
_FEW_SHARE, _FEW_ROWS = 0.25, 2000

Item = TypeVar("Item")
Column = Callable[[int], list[str]]


def read_platform(
    path: str | Path, symbol_column: str | None = None, ids: pd.Index | None = None
) -> pd.Series:
    """Read each probe's gene symbol: "" if it has none, and joined by /// if it has several.

    The file is GEO's curated annotation, the submitter's table, or any table of probes and
    symbols. Given a table's row `ids`, the result is for those, from the column that holds them.
    """
    header, column = _columns(path)
    at, symbols = _symbols(header, column, symbol_column, path)
    others = [other for other in range(len(header)) if other != at]
    if ids is None:
        return pd.Series(_joined(column(others[0]), symbols), name="symbol").rename_axis("probe")

    names = ids.unique().tolist()
    keys = [_key(name) for name in names]
    listed, probes = _best(map(column, others), lambda cells: _share(keys, cells))
    exact = _joined(probes, symbols)
    loose = {} if exact.keys() >= set(names) else _joined(map(_key, probes), symbols)
    found = [exact.get(name, loose.get(key, "")) for name, key in zip(names, keys, strict=True)]
    named = sum(map(bool, found))
    if listed < 0.1 or named < min(_FEW_SHARE * len(names), _FEW_ROWS):
        cause = (
            f"Its column {header[at]!r} is mostly empty: name a fuller one in `symbol_column`, or "
            "give another `annotation`."
            if listed >= _ENOUGH
            else f"It may be for another platform: the table has {examples(names, 3)}; the "
            f"annotation has {examples(probes, 3)}."
        )
        raise InputError(f"{path} gives a symbol to only {named} of the {len(names)} rows. {cause}")
    return pd.Series(found, pd.Index(names, name="probe"), name="symbol")


def _columns(path: str | Path) -> tuple[list[str], Column]:
    """The header, and a function for a column's cells: most of these tables' text is unused."""
    data = read_bytes(path)
    if re.match(rb"\W*[\^!]\w", data[:64]) or b"!platform_table_begin" in data:
        data = plain_lines(data)
        start, end = table_span(data, "platform", path)
        heading, *lines = data[start:end].split(b"\n")
        header = split_fields(heading.decode(errors="replace"))

        def column(at: int) -> list[str]:
            # These tables are not quoted, and their rows may end early.
            rows = (line.split(b"\t", at + 1) for line in lines if line.strip())
            return [b"".join(row[at : at + 1]).decode(errors="replace").strip('" ') for row in rows]

    else:
        grid = find_grid(data, path, columns=_SYMBOL_COLUMNS)
        header, cells = grid.header, grid.cells(limits.TEXT_CELLS, pad=True)

        def column(at: int) -> list[str]:
            return cells[at].to_pylist()

    if len(header) < 2:
        raise InputError(f"{path} needs a column of probes and a column of symbols.")
    return header, column


def _symbols(
    header: list[str], column: Column, stated: str | None, path: str | Path
) -> tuple[int, list[str]]:
    """The position and the symbols of a column with a usual name, or else with RefSeq's titles."""
    keys = [header_key(name) for name in header]
    wanted = map(header_key, [stated] if stated else _SYMBOL_COLUMNS)
    named = [at for name in wanted for at, key in enumerate(keys) if key == name]
    if stated and not named:
        raise InputError(f"{path}: {unknown('column', stated, header)}")

    def candidates() -> Iterable[tuple[int, list[str]]]:
        for at in sorted(named, key=lambda at: -at) if stated else named:
            yield at, [_in_title(cell) or _in_list(cell) for cell in column(at)]
        for at in () if stated else range(1, len(header)):
            yield at, [_in_title(cell) for cell in column(at)]

    share, (at, symbols) = _best(candidates(), lambda c: sum(map(bool, c[1])) / max(len(c[1]), 1))
    if not share and named:
        raise InputError(f"{path} gives no probe a symbol in its column {header[named[0]]!r}.")
    if not share:
        raise InputError(
            f"{path} has no column of gene symbols under a usual name. If one of its columns holds "
            f"symbols, Entrez or Ensembl ids, name it in `symbol_column`: {examples(header, 40)}. "
            "If none does, give a table of probes and symbols as `annotation`."
        )
    return at, symbols


def _best(candidates: Iterable[Item], share: Callable[[Item], float]) -> tuple[float, Item]:
    """The first candidate that serves enough rows, or else the one that serves the most."""
    tried = []
    for candidate in candidates:
        tried.append((share(candidate), candidate))
        if tried[-1][0] >= _ENOUGH:
            break
    return max(tried, key=lambda pair: pair[0])


def _in_title(cell: str) -> str:
    return " /// ".join(dict.fromkeys(_IN_TITLE.findall(cell))) if "), " in cell else ""


def _in_list(cell: str) -> str:
    """A plain symbol, or those in 'accession // symbol // title /// accession // symbol // ...'."""
    if " // " in cell:
        entries = (entry.split(" // ") for entry in cell.split("///"))
        names = dict.fromkeys(entry[1].strip() for entry in entries if len(entry) > 1)
        # Transcripts are listed with their database where genes have their symbol.
        cell = " /// ".join(name for name in names if name.lower() not in _NO_SYMBOL)
    return "" if cell.lower() in _NO_SYMBOL else cell


def _key(probe: str) -> str:
    """An id without its letter case or version, or the X that R puts before a digit."""
    key = probe.strip().casefold()
    versioned = _VERSIONED.fullmatch(key)
    return versioned[1] if versioned else key[1:] if key[:1] == "x" and key[1:2].isdigit() else key


def _share(keys: list[str], cells: list[str]) -> float:
    known = set(map(_key, cells))
    return sum(key in known for key in keys) / len(keys)


def _joined(probes: Iterable[str], symbols: list[str]) -> dict[str, str]:
    listed: dict[str, dict[str, None]] = {}
    for probe, symbol in zip(probes, symbols, strict=True):
        listed.setdefault(probe, {})[symbol] = None
    return {probe: " /// ".join(filter(None, names)) for probe, names in listed.items()}
