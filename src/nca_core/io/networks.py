"""Prior networks: edge lists under their usual headers, the databases' files, and matrices."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io import layout
from nca_core.io.cells import header_key
from nca_core.io.grid import Grid, find_grid
from nca_core.io.matrix import read_matrix
from nca_core.io.numbers import is_missing, is_numeral, parse_numbers
from nca_core.io.tables import text_table
from nca_core.io.unpack import read_bytes
from nca_core.network.prior import tidy_network

logger = logging.getLogger(__name__)

# In order of preference: OmniPath and HTRIdb give symbols beside other ids.
_HEADERS = {
    "source": [
        *("source_genesymbol", "symbol_tf", "tf_symbol", "regulator_symbol", "source_symbol"),
        *("TF (OFFICIAL_TF_CODING_GENE_NAME)", "OFFICIAL_TF_CODING_GENE_NAME"),
        *("tf", "regulator", "transcription_factor", "tf_name", "regulator_name", "tf_gene"),
        *("regulatory_gene", "regulator_gene", "source_gene", "source", "tfs", "regulators"),
        *("from", "tf_id", "source_id", "source_node"),
    ],
    "target": [
        *("target_genesymbol", "symbol_tg", "tg_symbol", "target_symbol"),
        *("Target gene (OFFICIAL_GENE_NAME)", "OFFICIAL_GENE_NAME"),
        *("target", "target_gene", "tg", "target_name", "regulated_gene", "regulated_name"),
        *("targets", "target_genes", "gene_symbol", "gene", "gene_name", "to", "target_id"),
        *("gene_id", "target_node"),
    ],
    "weight": [
        *("sign", "mor", "mode_of_regulation", "regulation", "mode", "tfmode", "effect"),
        *("direction", "regulation_type", "weight", "weights"),
    ],
}
# These name a column of signs only if that is what it holds.
_VAGUE_HEADERS = ["interaction", "interaction_type", "type", "function", "relation", "action"]
_FLAGS = ["is_stimulation", "is_inhibition"]
_ACTIVATES = "+ up upregulation upregulates activation activates activate activator activating"
_ACTIVATES += " stimulation stimulates induction induces positive pos increase increases"
_REPRESSES = "- down downregulation downregulates repression represses repress repressor"
_REPRESSES += " repressing inhibition inhibits inhibitor negative neg decrease decreases"
_EITHER = "+- -+ +/- ± unknown dual both ambiguous unsigned regulates"
_SIGNS = {
    word: sign
    for words, sign in ((_ACTIVATES, 1.0), (_REPRESSES, -1.0), (_EITHER, np.nan))
    for word in words.split()
}


def read_network(
    path: str | Path, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a prior as source, target and weight (+1, -1, or NaN for an unknown sign).

    The layout is recognised from the content. `columns` maps source, target and weight to the
    file's own headers, where those are unusual.
    """
    return tidy_network(read_edges(path, sheet, columns))


def read_edges(
    path: str | Path, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The edges as the file lists them, before repeats are merged; see `read_network`."""
    headers = _HEADERS | {role: [name] for role, name in (columns or {}).items()}
    known = [name for names in headers.values() for name in names]
    grid = find_grid(read_bytes(path), path, sheet, known)
    found = {role: _find(grid.header, names) for role, names in headers.items()}
    for role, name in (columns or {}).items():
        if found[role] is None:
            raise InputError(f"{grid.name}: {unknown('column', name, grid.header)}")
    if found["source"] and found["target"]:
        edges = _named_edges(grid, found["source"], found["target"], found["weight"])
    elif _is_matrix(grid) and not found["weight"]:
        return _matrix_edges(grid)
    else:
        edges = _bare_edges(grid, named=any(found.values()))
    named = (edges["source"] != "") & (edges["target"] != "")
    if not (named & (edges["weight"] != 0)).any():
        raise InputError(f"{grid.name} has no edges: no row has a regulator and a target.")
    if not named.all():
        logger.warning("%s: left out %d rows that lack a name.", grid.name, (~named).sum())
    return edges


def _find(header: list[str], names: list[str]) -> str | None:
    present = {header_key(name): name for name in header}
    return next((present[key] for key in map(header_key, names) if key in present), None)


def _named_edges(grid: Grid, source: str, target: str, weight: str | None) -> pd.DataFrame:
    table = text_table(grid)
    up, down = (_find(grid.header, [flag]) for flag in _FLAGS)
    if weight is None and not (up and down):
        vague = (_find(grid.header, [name]) for name in _VAGUE_HEADERS)
        weight = next((name for name in vague if name and _holds_signs(table[name])), None)
    if weight:
        signs = _weights(table[weight], grid)
    elif up and down:
        on, off = (table[flag].str.lower().isin(["1", "true"]) for flag in (up, down))
        signs = np.where(on == off, np.nan, np.where(on, 1.0, -1.0))
    else:
        signs = np.full(len(table), np.nan)
        if unused := [name for name in table if name not in (source, target)]:
            logger.info("%s: no signs were read from %s.", grid.name, examples(unused))
    edges = pd.DataFrame({"source": table[source], "target": table[target], "weight": signs})
    return edges[~table.iloc[:, 0].str.startswith("#")]


def _bare_edges(grid: Grid, named: bool) -> pd.DataFrame:
    """A list with no header: regulator, target and sign as in TRRUST, or the sign in between."""
    table = text_table(grid.without_header())
    signed = [name for name in table.columns[1:3] if _holds_signs(table[name])]
    if table.shape[1] > 2 and not signed and all(map(_is_weight, table["3"].unique())):
        signed = ["3"]
    ends = [name for name in table if name not in signed[-1:]][:2]
    # A heading above a column of signs or numbers gives an unknown header away.
    headed = any(
        _is_weight(table[name].iloc[1:].max()) and not _is_weight(table[name].iloc[0])
        for name in (table.columns[2:] if len(table) > 1 else [])
    )
    if named or headed or len(ends) < 2:
        raise InputError(
            f"{grid.name}: cannot tell which columns hold the regulator and the target. Call them "
            f"source and target, and the sign weight. The first row is: {examples(grid.header)}."
        )
    weights = _weights(table[signed[-1]], grid) if signed else np.nan
    if not signed:
        logger.warning("%s has no known header: taking regulator, then target.", grid.name)
    return pd.DataFrame({"source": table[ends[0]], "target": table[ends[1]], "weight": weights})


def _sign_word(cell: str) -> str:
    cell = cell.replace("\u2212", "-")
    return header_key(cell) if cell[:1].isalpha() else cell


def _holds_signs(column: pd.Series) -> bool:
    words = {_sign_word(cell) for cell in column.unique() if cell == "-" or not is_missing(cell)}
    return bool(words) and words <= {*_SIGNS, "1", "+1", "-1"}


def _is_weight(cell: str) -> bool:
    return is_numeral(cell) or is_missing(cell) or _sign_word(cell) in _SIGNS


def _weights(column: pd.Series, grid: Grid) -> Floats:
    codes, cells = pd.factorize(column)
    values, text = parse_numbers(pa.array(cells, pa.string()), grid.name, grid.separator)
    # Among numbers, a dash stands for a missing value, not for repression.
    signs = _SIGNS if np.isnan(values).all() else _SIGNS | {"-": np.nan}
    for at, word in enumerate(map(_sign_word, cells)):
        if text[at] and word not in signs:
            raise InputError(
                f"{grid.name}: {cells[at]!r} in column {column.name!r} is not a sign. Use a number "
                "such as 1 or -1, a word such as activation or repression, or an empty cell."
            )
        values[at] = signs.get(word, values[at])
    return values[codes]


def _is_matrix(grid: Grid) -> bool:
    """Whether the first rows are those of a matrix: at most one name, or no id twice."""
    rows = [row.cells for row in layout.sample(grid.data, grid.separator, grid.name, grid.start)]
    rows = [cells for cells in rows if len(cells) == len(grid.header)]
    columns = [[c for c in column if not is_missing(c)] for column in zip(*rows, strict=True)]
    numeric = [column for column in columns if column and all(map(is_numeral, column))]
    names = [column for column in columns if column and not any(map(is_numeral, column))]
    if len(names) > 1:
        ids = names[0]
        return len(numeric) > len(names) and len(set(ids)) == len(ids)
    # Entrez ids make an edge list of nothing but numbers.
    numbered = len(columns) <= 3 and all(
        cell.isdecimal() and cell not in ("0", "1") for cell in grid.header[:2]
    )
    return len(columns) > 1 and not numbered


def _matrix_edges(grid: Grid) -> pd.DataFrame:
    matrix = read_matrix(grid)
    try:
        return tidy_network(matrix)
    except InputError as error:
        raise InputError(f"{grid.name}: {error}") from None
