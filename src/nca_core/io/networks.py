"""Prior networks: edge lists under their usual headers, the databases' files, and matrices."""

import logging
import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io.catalogue import CONFIDENCE
from nca_core.io.cell_files import is_r_file
from nca_core.io.gene_sets import holds_gene_sets, read_gene_sets
from nca_core.io.grid import Grid, find_grid
from nca_core.io.matrix import read_matrix
from nca_core.io.numbers import is_missing, is_numeral, parse_numbers, plain_ids
from nca_core.io.r_data import read_r_table
from nca_core.io.tables import text_table
from nca_core.io.text import header_key
from nca_core.io.unpack import read_bytes
from nca_core.names import spreadsheet_dates

logger = logging.getLogger(__name__)

Details = dict[str, np.ndarray]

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
_DETAILS = {
    "confidence": CONFIDENCE,
    "evidence": ["evidence"],
    "references": ["references", "pmid", "pmids", "pubmed_id"],
}
# CollecTRI gives a weight of 1 to the edges whose sign nobody has measured.
_ASSUMED = header_key("default activation")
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


def read_edges(
    path: str | Path, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The edges as the file lists them: source, target, weight, and what else is said of them.

    The layout is recognised from the content, unless the suffix says that it is R's data or
    gene sets. `columns` maps our columns to the file's own headers.
    """
    suffixes = {suffix.lower() for suffix in Path(path).suffixes[-2:]}
    if suffixes & {".rda", ".rdata", ".rds"} or is_r_file(path):
        content = read_r_table(path).to_csv(sep="\t", index=False).encode()
    else:
        content = read_bytes(path)
    if ".gmt" in suffixes or (not columns and holds_gene_sets(content)):
        return _gene_set_edges(path)
    headers = _HEADERS | _DETAILS | {role: [name] for role, name in (columns or {}).items()}
    known = [name for role in _HEADERS for name in headers[role]]
    grid = find_grid(content, path, sheet, known)
    found = {role: _find(grid.header, names) for role, names in headers.items()}
    for role, name in (columns or {}).items():
        if found[role] is None:
            raise InputError(f"{grid.name}: {unknown('column', name, grid.header)}")
    if found["source"] and found["target"] and (columns or not _has_regulator_tf(grid)):
        table = text_table(grid)
        table = table[~_each(table.iloc[:, 0], lambda cells: cells.str.startswith("#"))]
        sources, targets = table[found["source"]], table[found["target"]]
        weights = _named_weights(table, found["weight"], "weight" in (columns or {}), grid)
        if basis := _find(grid.header, ["sign_decision"]):
            assumed = _each(table[basis], lambda cells: cells.map(header_key) == _ASSUMED)
            weights = np.where(assumed, np.nan, weights)
        details = _details({role: table[own] for role in _DETAILS if (own := found[role])}, grid)
        sizes = _find(grid.header, ["weight", "weights"])
        if sizes and "weight" not in (columns or {}) and _holds_weights(table[sizes]):
            weights, details = _with_sizes(weights, np.abs(_weights(table[sizes], grid)), details)
        if kind := _find(grid.header, ["kind"]):
            details["kind"] = table[kind].where(table[kind] != "").to_numpy()
    elif _is_matrix(grid):
        return _warn_of_dates(_matrix_edges(grid), grid)
    else:
        named = any(found[role] for role in _HEADERS)
        sources, targets, weights, details = _bare_edges(grid, named)
    ends = {"source": _ids(sources), "target": _ids(targets)}
    edges = pd.DataFrame(ends | {"weight": weights} | details)
    kept = (edges["source"] != "") & (edges["target"] != "") & (edges["weight"] != 0)
    if not kept.any():
        raise InputError(f"{grid.name} has no edges: no row has a regulator and a target.")
    if lost := (~kept).sum():
        logger.warning("%s: left out %d rows with a blank name or a weight of 0.", grid.name, lost)
    return _warn_of_dates(edges, grid)


def _with_sizes(signs: Floats, sizes: Floats, details: Details) -> tuple[Floats, Details]:
    """Where the signs have their own column, a column of weights gives the confidence."""
    graded = len(np.unique(sizes[sizes > 0])) > 1
    if not graded or "confidence" in details or (np.abs(signs[~np.isnan(signs)]) != 1).any():
        return signs, details
    confidence = np.where(sizes > 0, sizes, np.nan)
    return np.where(sizes == 0, 0, signs), details | {"confidence": confidence}


def _each(column: pd.Series, function: Callable[[pd.Series], Any]) -> np.ndarray:
    """Apply a function to the distinct cells only: a million edges have few."""
    codes, cells = pd.factorize(column)
    return np.asarray(function(pd.Series(cells, dtype=object)))[codes]


def _details(columns: Mapping[str, pd.Series], grid: Grid) -> Details:
    details = {}
    if "confidence" in columns:
        codes, cells = pd.factorize(columns["confidence"])
        numbers, text = parse_numbers(pa.array(cells, pa.string()), grid.name, grid.separator)
        words = text & ~cells.str.upper().isin(list("ABCDE"))
        # A few words among grades are faults, which are refused later. Many are another scale.
        if 3 * words[codes].sum() > len(codes):
            logger.warning(
                "%s: the column of confidence is not used. It should hold positive numbers or the "
                "letters A to E, not %s.",
                *(grid.name, examples(cells[words])),
            )
        else:
            values = np.where(text, cells, numbers) if text.any() else numbers
            details["confidence"] = values[codes]
    if "evidence" in columns:
        details["evidence"] = _each(columns["evidence"], lambda cells: cells.where(cells != ""))
    if "references" in columns:
        details["references"] = _each(columns["references"], lambda cells: cells.map(_pubmed_ids))
    return {name: values for name, values in details.items() if pd.notna(values).any()}


def _pubmed_ids(cell: str) -> str | None:
    """The numbers in a cell such as `CollecTRI:10022128;CollecTRI:10491298`, each once."""
    return ";".join(dict.fromkeys(re.findall(r"(?<![\w./-])\d+(?![\w/:-])", cell))) or None


def _gene_set_edges(path: str | Path) -> pd.DataFrame:
    """A set is a regulator's targets, without signs, unless most are named by several words."""
    sets = read_gene_sets(path)
    sources = np.repeat(np.array(list(sets), object), [len(genes) for genes in sets.values()])
    targets = _ids(pd.Series([gene for genes in sets.values() for gene in genes]))
    edges = pd.DataFrame({"source": sources, "target": targets, "weight": np.nan})
    worded = sum(bool(re.search(r"[ _]", name)) for name in sets)
    return edges.assign(kind="gene set") if 2 * worded > len(sets) else edges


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


def _bare_edges(grid: Grid, named: bool) -> tuple[pd.Series, pd.Series, Floats, Details]:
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
    last = table.iloc[:, -1]
    cited = last.name not in (*ends, sign) and last.str.fullmatch(r"\d+(;\d+)+").any()
    details = _details({"references": last} if cited else {}, grid)
    return table[ends[0]], table[ends[1]], weights, details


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
    """Only 0 and 1 say nothing of signs. A regulator without an edge has a row without a target."""
    matrix = read_matrix(grid)
    values = np.nan_to_num(matrix.to_numpy(float))
    if not values.any():
        raise InputError(f"{grid.name}: The network has no edges.")
    rows, columns = np.nonzero(values)
    weights = np.nan if (values[rows, columns] == 1).all() else values[rows, columns]
    edges = {"source": matrix.columns[columns], "target": matrix.index[rows], "weight": weights}
    idle = pd.DataFrame({"source": matrix.columns[~values.any(axis=0)]})
    return pd.concat([pd.DataFrame(edges), idle], ignore_index=True)
