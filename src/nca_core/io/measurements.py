"""Which columns of an expression table are measurements: samples, or the comparisons of a test."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.io.gene_columns import GeneNames, gene_columns
from nca_core.io.grid import Grid
from nca_core.io.headers import Header, parse_headers
from nca_core.io.listed import Listed
from nca_core.io.matrix import SUMMARY_ROW, Columns, read_columns, tidy
from nca_core.io.numbers import plain_ids
from nca_core.io.text import header_key, sample_key

# What stands for a comparison, the best first. All but the first need a p-value beside them.
_EFFECTS = ("log fold change", "effect", "fold change", "test")
_GROUPS = {"cluster", "clusterid", "group", "celltype", "contrast", "comparison"}
_GENES = ("gene", "names", "feature")
# Only single-cell tools write these, and their groups are always comparisons.
_MARKER_TERMS = {"pct1", "pvalsadj", "logfoldchanges"}
_FEATURECOUNTS = ["geneid", "chr", "start", "end", "strand", "length"]
# Samples agree in their ranking of genes by more than this, and lengths or GC content by less.
_LIKE_A_SAMPLE = 0.7
_FEWEST_ROWS_TO_COMPARE = 30


def read_measurements(
    grid: Grid, id_column: str | None, statistic: str | None, samples: bool
) -> pd.DataFrame:
    """The table as `read_expression` describes it."""
    headers = parse_headers(grid.header)
    keys = [header_key(name) for name in grid.header]
    if id_column is None and _GROUPS.intersection(keys) and any(h.kind == "p" for h in headers):
        id_column = next((name for name in _GENES if name in keys), None)
    located = any(h.kind == "chromosome" or h.term.startswith(("chr", "seqn")) for h in headers)
    kinds = ("annotation", "position") if located else ("annotation",)
    annotations = [at for at, h in enumerate(headers) if h.kind in kinds]
    alike = _like_samples(grid, headers, annotations)
    columns = read_columns(grid, id_column, [at for at in annotations if at not in alike])
    numeric = {at: headers[at] for at in np.flatnonzero(columns.numeric).tolist()}
    effects = _effects(numeric, columns)
    own = _samples(numeric, effects, columns)
    # A sheet may also list the comparisons of a table of results.
    listed = set(grid.samples) - {columns.key} if set(grid.samples) - set(effects) else set()
    if listed:
        named = Counter(grid.header)
        own = [at for at in own if grid.header[at] and named[grid.header[at]] == 1]
        own = sorted(listed.union(at for at in own if not columns.text[at].any()))
    if statistic is not None and not effects:
        raise InputError(f"{grid.name} is no table of test results, so it has no {statistic!r}.")
    if effects and not ((listed or (samples and len(own) > 1)) and statistic is None):
        matrix, used = _comparisons(columns, headers, effects, statistic)
        why = "are not the chosen statistic" + (" (samples need a sample sheet)" * (len(own) > 1))
    else:
        matrix, used, why = columns.matrix(own, columns.key), own, "are no samples"
    attrs: dict[str, Any] = dict(matrix.attrs)
    if columns.key is not None:
        for role, at in gene_columns(columns, keys).items():
            attrs[role] = GeneNames.of(
                columns.ids(columns.key), plain_ids(columns.texts(at)), grid.header[at]
            )
            used = [*used, at]
    if grid.subheadings:
        attrs["notes"] = [
            f"Rows of words below the samples' names were skipped: {examples(grid.subheadings)}."
        ]
    if keys[:6] == _FEATURECOUNTS:
        attrs["scale"] = "counts"
        used = [*used, *range(6)]
    columns.report_left_out(used, why)
    del columns
    matrix = tidy(matrix, grid.name)
    matrix.attrs = attrs
    return matrix


def read_turned(grid: Grid, key: int, listed: Listed) -> pd.DataFrame:
    """Genes x samples, from a table with a row for each sample and their names in column `key`."""
    described = [at for at, name in enumerate(grid.header) if sample_key(name) in listed.headings]
    columns = read_columns(replace(grid, samples=()), key, described)
    genes = np.flatnonzero(columns.numeric).tolist()
    columns.report_left_out(genes, "are no genes")
    matrix = columns.matrix(genes, key)
    summary = [not name or re.match(SUMMARY_ROW, name) for name in matrix.index]
    matrix = matrix[
        [not it or listed.lists(name) for name, it in zip(matrix.index, summary, strict=True)]
    ]
    matrix = tidy(matrix.T.rename_axis(index="gene", columns=None), grid.name)
    matrix.attrs["notes"] = [
        f"The table has a row for each sample of the sheet, such as {matrix.columns[0]}, so its "
        "columns were read as the genes."
    ]
    return matrix


def _like_samples(grid: Grid, headers: list[Header], doubtful: list[int]) -> list[int]:
    """The columns, named like annotations, that rank the first genes as a sample does."""
    plain = [at for at, header in enumerate(headers) if at and not header.kind]
    if not doubtful or len(grid.first_rows) < _FEWEST_ROWS_TO_COMPARE:
        return []
    cells = pd.DataFrame({at: [row[at] for row in grid.first_rows] for at in doubtful + plain[-8:]})
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    # Row numbers follow the coordinates of sorted genes.
    numbers.loc[:, numbers.apply(lambda column: column.is_monotonic_increasing)] = np.nan
    agreement = numbers.corr("spearman", _FEWEST_ROWS_TO_COMPARE).loc[doubtful, plain[-8:]]
    return [at for at in doubtful if (agreement.loc[at] > _LIKE_A_SAMPLE).any()]


def _is_p_value(header: Header, values: Floats) -> bool:
    """A sample may be called P, or FDR for first-degree relative."""
    if header.kind == "probability" or header.term == "fdr":
        return "log" in header.subject or not ((values < 0) | (values > 1)).any()
    return header.kind == "p"


def _effects(numeric: dict[int, Header], columns: Columns) -> list[int]:
    """One column for each comparison, of the best kind that the table has."""
    tested = {h.subject for at, h in numeric.items() if _is_p_value(h, columns.values[at])}
    for kind in _EFFECTS:
        found: dict[str, int] = {}
        for at, header in numeric.items():
            borne_out = kind == "log fold change" or header.subject in tested
            # T cells beside a p-value are no t-statistic, which has both signs.
            if (
                header.kind == kind
                and borne_out
                and (kind != "test" or np.fmin.reduce(columns.values[at]) < 0)
            ):
                # Two columns of one name stay, to be refused.
                same = columns.grid.header.count(columns.grid.header[at]) > 1
                found.setdefault(f"{at}" if same else header.subject, at)
        if found:
            return list(found.values())
    return []


def _samples(numeric: dict[int, Header], effects: list[int], columns: Columns) -> list[int]:
    """The columns of numbers that nothing marks as something else."""
    values = columns.values
    p_values = [at for at, h in numeric.items() if _is_p_value(h, values[at])]
    tested = {numeric[at].subject for at in p_values + effects}
    kinds = Counter(h.kind for h in numeric.values())
    means = {h.subject for h in numeric.values() if h.kind == "mean"}
    means |= {header_key(columns.grid.header[at]) for at in numeric}
    positions = [at for at, h in numeric.items() if h.kind == "position"]

    def is_sample(at: int, header: Header) -> bool:
        match header.kind:
            case "detection" | "summary" | "log fold change":
                return False
            case "p" | "probability":
                return at not in p_values
            case "effect" | "fold change" | "test" | "detail":
                return header.subject not in tested
            case "chromosome":
                return not _whole(values[at]) or np.nanmax(values[at], initial=0) > 100
            case "position":
                return not _are_positions(values[at], values[positions])
            case "mean":
                return "signal" in header.subject or kinds["mean"] >= len(numeric) / 2
            case "spread":
                return bool(header.subject) and header.subject not in means
        return len(values[at]) < 20 or not _counts_rows(values[at])

    return [at for at, header in numeric.items() if is_sample(at, header)]


def _whole(column: Floats) -> bool:
    return bool(np.all((column == np.floor(column)) & (column >= 0) | np.isnan(column)))


def _counts_rows(column: Floats) -> bool:
    return bool(column[0] in (0, 1) and column[1] == column[0] + 1 and (np.diff(column) == 1).all())


def _are_positions(column: Floats, candidates: Floats) -> bool:
    """Samples may be called start and end too, but are neither this large nor always in order."""
    ordered = any((o > column).all() or (o < column).all() for o in candidates)
    return _whole(column) and bool(ordered or np.mean(column > 1e4) > 0.5)


def _comparisons(
    columns: Columns, headers: list[Header], effects: list[int], statistic: str | None
) -> tuple[pd.DataFrame, list[int]]:
    """A column for each comparison, and the positions of the file's columns that were used."""
    chosen = effects if statistic is None else _named(columns, headers, effects, statistic)
    # scanpy's wide table ranks the genes anew for each group.
    own_ids = {h.subject: at for at, h in enumerate(headers) if h.kind == "ids" and h.subject}
    keys = [own_ids.get(headers[at].subject, columns.key) for at in chosen]
    parts = []
    for at, effect, key in zip(chosen, effects, keys, strict=True):
        part = columns.matrix([at], key).iloc[:, 0]
        parts.append(part if at == effect else _directed(part, headers[at], columns.values[effect]))
    groups = _group_columns(columns, headers, parts[0].index)
    if groups:
        labels = _labels(columns, groups).to_numpy().tolist()
        labels = [" ".join("_".join(row).split()) for row in labels]
        parts = [
            rows.rename(label if len(chosen) == 1 else f"{label}_{part.name}")
            for part in parts
            for label, rows in part.groupby(np.array(labels, object), sort=False)
            if label.strip("_") or rows[rows.index != ""].notna().any()
        ]
    matrix = _side_by_side(parts)
    if statistic is not None or headers[effects[0]].kind != "fold change":
        matrix.attrs["statistic"] = headers[chosen[0]].term
    return matrix, [*chosen, *groups, *own_ids.values()]


def _named(columns: Columns, headers: list[Header], effects: list[int], name: str) -> list[int]:
    """Each comparison's column of the statistic that the user chose."""
    numeric = np.flatnonzero(columns.numeric).tolist()
    usable = [
        at
        for at in numeric
        if headers[at].kind in (*_EFFECTS, "p", "probability") or headers[at].term in ("f", "lr")
    ]
    named = {
        headers[at].subject: at
        for at in usable
        if header_key(name) in (headers[at].term, header_key(columns.grid.header[at]))
    }
    if not named:
        valid = [
            columns.grid.header[at] if not headers[at].subject else headers[at].term
            for at in usable
        ]
        raise InputError(f"{columns.grid.name}: {unknown('statistic', name, valid)}")
    if lacking := [columns.grid.header[at] for at in effects if headers[at].subject not in named]:
        raise InputError(f"{columns.grid.name} has no {name!r} for {examples(lacking)}.")
    return [named[headers[at].subject] for at in effects]


def _directed(statistic: pd.Series, header: Header, effect: Floats) -> pd.Series:
    """A p-value becomes a z-score, and F or LR its root, with the direction of the fold change."""
    if header.kind in ("p", "probability"):
        from scipy.special import ndtri

        p = 10 ** -statistic.abs() if statistic.max() > 1 else statistic
        return -ndtri(p.clip(1e-300) / 2) * np.sign(effect)
    if statistic.min() >= 0 and header.kind in ("test", "detail") and (effect < 0).any():
        return np.sqrt(statistic) * np.sign(effect)
    return statistic


def _group_columns(columns: Columns, headers: list[Header], ids: pd.Index) -> list[int]:
    """The columns that name each row's comparison, where several stand below each other."""
    others = np.flatnonzero(columns.textual | columns.numeric).tolist()
    named = [at for at in others if header_key(columns.grid.header[at]) in _GROUPS]
    named = [at for at in named if len(columns.texts(at).unique()) > 1]
    repeats = ids.duplicated().sum()
    if named and _MARKER_TERMS.intersection(header.term for header in headers):
        return named
    unnamed = [[at] for at in np.flatnonzero(columns.textual).tolist()]
    for groups in [named] * bool(named and repeats) + unnamed * bool(repeats > 0.3 * len(ids)):
        labels = _labels(columns, groups)
        few = len(labels.drop_duplicates()) <= len(ids) / 2
        if few and labels.assign(id=ids).duplicated().sum() <= repeats / 10:
            return groups
    return []


def _labels(columns: Columns, groups: list[int]) -> pd.DataFrame:
    return pd.DataFrame({at: columns.texts(at).to_pylist() for at in groups})


def _side_by_side(parts: list[pd.Series]) -> pd.DataFrame:
    if all(part.index.equals(parts[0].index) for part in parts):
        return pd.DataFrame(np.transpose(parts), parts[0].index, [part.name for part in parts])
    # A gene that repeats within a comparison keeps a row for each time.
    numbered = [p.set_axis([p.index, p.groupby(level=0).cumcount().to_numpy()]) for p in parts]
    return pd.concat(numbered, axis=1).droplevel(1).rename_axis(parts[0].index.name)
