"""Prior networks: edge lists under their usual headers, the databases' files, and matrices."""

import logging
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io.cells import header_key
from nca_core.io.grid import Grid, find_grid
from nca_core.io.matrix import read_matrix
from nca_core.io.numbers import is_missing, is_numeral, parse_numbers, plain_ids
from nca_core.io.tables import text_table
from nca_core.io.unpack import read_bytes
from nca_core.names import spreadsheet_dates
from nca_core.network.prior import tidy_network

logger = logging.getLogger(__name__)

# In order of preference: OmniPath and HTRIdb give symbols beside other ids.
_HEADERS = {
    "source": [
        *("source_genesymbol", "symbol_tf", "tf_symbol", "regulator_symbol", "source_symbol"),
        *("TF (OFFICIAL_TF_CODING_GENE_NAME)", "OFFICIAL_TF_CODING_GENE_NAME"),
        *("tf", "regulator", "transcription_factor", "tf_name", "regulator_name", "tf_gene"),
        *("regulatory_gene", "regulator_gene", "source_gene", "source", "tfs", "regulators"),
        *("from", "tf_id", "source_id", "source_node", "regulon", "factor"),
    ],
    "target": [
        *("target_genesymbol", "symbol_tg", "tg_symbol", "target_symbol"),
        *("Target gene (OFFICIAL_GENE_NAME)", "OFFICIAL_GENE_NAME"),
        *("target", "target_gene", "tg", "target_name", "regulated_gene", "regulated_name"),
        *("targets", "target_genes", "gene_symbol", "gene", "gene_name", "to", "target_id"),
        *("gene_id", "target_node"),
    ],
    "weight": ["sign", "mor", "mode_of_regulation", "weight", "weights", "regulation", "tfmode"],
}
# These name a column of signs only if that is what it holds. It then counts before a weight.
_SIGN_HEADERS = ["sign", "mor", "mode_of_regulation", "regulation", "mode", "effect", "direction"]
_SIGN_HEADERS += ["regulation_type", "interaction", "interaction_type", "type", "function"]
_SIGN_HEADERS += ["relation", "action"]
# These give the signs if no other column does and some of their numbers are negative.
_SIGNED_HEADERS = ["strength", "moa", "effect", "coefficient", "correlation"]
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
    if found["source"] and found["target"] and (columns or not _has_regulator_tf(grid)):
        table = text_table(grid)
        table = table[~table.iloc[:, 0].str.startswith("#")]
        sources, targets = table[found["source"]], table[found["target"]]
        weights = _named_weights(table, found["weight"], "weight" in (columns or {}), grid)
    elif _is_matrix(grid):
        return _warn_of_dates(_matrix_edges(grid), grid)
    else:
        sources, targets, weights = _bare_edges(grid, named=any(found.values()))
    edges = pd.DataFrame({"source": _ids(sources), "target": _ids(targets), "weight": weights})
    kept = (edges["source"] != "") & (edges["target"] != "") & (edges["weight"] != 0)
    if not kept.any():
        raise InputError(f"{grid.name} has no edges: no row has a regulator and a target.")
    if lost := (~kept).sum():
        logger.warning("%s: left out %d rows with a blank name or a weight of 0.", grid.name, lost)
    return _warn_of_dates(edges, grid)


def _warn_of_dates(edges: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    if dates := spreadsheet_dates([*edges["source"].unique(), *edges["target"].unique()]):
        logger.warning(
            "%s: these look like symbols that a spreadsheet turned into dates, and will match no "
            "gene until you restore them: %s.",
            grid.name,
            examples(dates),
        )
    return edges


def _ids(column: pd.Series) -> pd.Series:
    return plain_ids(pa.array(column.to_numpy(), pa.string())).to_pandas()


def _find(header: list[str], names: list[str]) -> str | None:
    present = {header_key(name): name for name in header}
    return next((present[key] for key in map(header_key, names) if key in present), None)


def _named_weights(table: pd.DataFrame, weight: str | None, chosen: bool, grid: Grid) -> Floats:
    """The signs under a header. `weight` is a likely column, or one the user has `chosen`."""
    if not chosen:
        present = [_find(grid.header, [name]) for name in _SIGN_HEADERS]
        present += [name for name in table.columns[2:] if name not in grid.header and not weight]
        weight = next((name for name in present if name and _holds_signs(table[name])), weight)
    if not weight:
        present = [_find(grid.header, [name]) for name in _SIGNED_HEADERS]
        weight = next((name for name in present if name and _holds_negatives(table[name])), None)
    if weight:
        return _weights(table[weight], grid)
    up, down = (_find(grid.header, [flag]) for flag in _FLAGS)
    if up and down:
        on, off = (table[flag].str.lower().isin(["1", "true"]) for flag in (up, down))
        return np.where(on == off, np.nan, np.where(on, 1.0, -1.0))
    logger.info("%s has no signs. Its columns are: %s.", grid.name, examples(table.columns, 20))
    return np.full(len(table), np.nan)


def _bare_edges(grid: Grid, named: bool) -> tuple[pd.Series, pd.Series, Floats]:
    """A list with no header: regulator, target and sign as in TRRUST, or the sign in between."""
    table = text_table(grid.without_header())
    sign = next((name for name in table.columns[2:0:-1] if _holds_signs(table[name])), None)
    if sign is None and "3" in table and _holds_weights(table["3"]):
        sign = "3"
    ends = [name for name in table if name != sign][:2]
    # Text above a column of signs or numbers gives an unknown header away.
    headed = any(
        not _is_weight(column.iloc[0]) and _holds_weights(column.iloc[1:])
        for _, column in table.iloc[:, 1:].items()
    )
    if (named and not sign) or headed or len(ends) < 2:
        raise InputError(
            f"{grid.name}: cannot tell which columns hold the regulator and the target. Call them "
            f"source and target, and the sign weight. A matrix must hold numbers. "
            f"The first row is: {examples(grid.header)}."
        )
    if not sign:
        logger.warning("%s has no known header: taking regulator, then target.", grid.name)
    weights = _weights(table[sign], grid) if sign else np.full(len(table), np.nan)
    return table[ends[0]], table[ends[1]], weights


def _sign_word(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return header_key(cell) if cell[:1].isalpha() else cell


def _holds_signs(column: pd.Series) -> bool:
    """Whether most cells are signs. Any others are then an error, not a reason to ignore all."""
    counts = column.iloc[:10_000].value_counts()
    words = [
        (_sign_word(cell), n) for cell, n in counts.items() if cell == "-" or not is_missing(cell)
    ]
    signs = sum(n for word, n in words if word in _SIGNS or word in ("1", "+1", "-1", "0"))
    return 2 * signs > sum(n for _, n in words)


def _holds_weights(column: pd.Series) -> bool:
    cells = column.iloc[:10_000].unique()
    return any(cells) and all(map(_is_weight, cells))


def _holds_negatives(column: pd.Series) -> bool:
    return _holds_weights(column) and bool(column.str.match("[-\u2212].").any())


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
    if not header_key(column.name).startswith("weight"):
        values[values == 0] = np.nan  # A weight of 0 is no edge, but a sign of 0 is no sign.
    return values[codes]


def _has_regulator_tf(grid: Grid) -> bool:
    """Whether "gene, TF, ..." is the header of a matrix in which a regulator is called TF."""
    values = {cell for row in grid.first_rows for cell in row[1:]}
    named = not any(is_numeral(row[0]) for row in grid.first_rows)
    return named and header_key(grid.header[0]) == "gene" and values <= {"", "0", "1", "-1"}


def _is_matrix(grid: Grid) -> bool:
    """Whether the first rows are those of a matrix: at most one name, or no id twice."""
    if len(grid.header) <= 3 and _find(grid.header, ["weight", "sign"]):
        return False
    columns = [
        [c for c in cells if not is_missing(c)] for cells in zip(*grid.first_rows, strict=True)
    ]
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
