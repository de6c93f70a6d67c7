"""The regulators' targets, and how each changed in each comparison, within the page's means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nca_core.plots.findings import Findings
from nca_core.plots.tables import as_text
from nca_core.report.packing import columns_of

# All answers of a report share these two.
MOST_EDGES = 200_000
MOST_CHANGES = 2_000_000
FEWEST_TARGETS = 20
MOST_REFERENCES = 5


def targets_data(
    found: Findings, highlight: Sequence[str], n_answers: int, n_comparisons: int
) -> dict[str, Any] | None:
    """The leading regulators keep all their targets. Once room runs out, the rest keep their best.

    `edges` are sorted by regulator: `held` counts each one's, and `measured` those that it has.
    """
    if found.changes is None or "edges" not in found.tables:
        return None
    changes, edges, names = found.changes, found.tables["edges"], found.regulators.index
    regulator, gene = _places(names, edges["source"]), _places(changes.index, edges["target"])
    at = np.flatnonzero(gene >= 0)
    measured = np.bincount(regulator[at], minlength=len(names))
    held = _room(measured, names.get_indexer(found.leading(len(names), highlight)), n_answers)
    largest = np.nan_to_num(changes.abs().max(axis=1).to_numpy())
    weight = np.abs(edges["strength"].to_numpy()[at]) * largest[gene[at]]
    at = at[np.lexsort((-weight, regulator[at]))]
    at = at[
        np.arange(len(at)) - (np.cumsum(measured) - measured)[regulator[at]] < held[regulator[at]]
    ]
    at = at[np.lexsort((gene[at], regulator[at]))]
    genes, numbers = np.unique(gene[at], return_inverse=True)
    table = pd.DataFrame({"gene": numbers, "strength": edges["strength"].to_numpy()[at].round(2)})
    pairs = regulator[at] * len(changes) + gene[at]
    width = min(n_comparisons, max(MOST_CHANGES // n_answers // max(len(genes), 1), 1))
    return {
        "genes": changes.index[genes].tolist(),
        "symbols": own_symbols(found, changes.index[genes]),
        "changes": changes.to_numpy(float)[genes, :width].T.round(2).tolist(),
        "edges": columns_of(table, exact=True) | _support(found, pairs),
        "held": held.tolist(),
        "measured": measured.tolist(),
    }


def own_symbols(found: Findings, names: pd.Index) -> list[str]:
    """What the data calls the genes that the prior calls `names`, where that is something else."""
    symbols = pd.Series("", names, object)
    if "translation" in found.tables:
        table = found.tables["translation"]
        symbols.update(dict(zip(as_text(table["target"]), as_text(table["ids"]), strict=True)))
    if "symbol" in found.regulators:
        symbols.update(as_text(found.regulators["symbol"]).loc[lambda own: own != ""])
    return ["" if own.casefold() == name.casefold() else own for name, own in symbols.items()]


def _places(names: pd.Index, cells: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    return names.get_indexer(distinct.map(str))[codes].astype(np.int64)


def _room(measured: np.ndarray, order: np.ndarray, n_answers: int) -> np.ndarray:
    held = np.minimum(measured, FEWEST_TARGETS)
    spare = max(MOST_EDGES // n_answers - held.sum(), MOST_EDGES // n_answers // 2)
    whole = order[np.cumsum((measured - held)[order]) <= spare]
    held[whole] = measured[whole]
    return held


def _support(found: Findings, pairs: np.ndarray) -> dict[str, list[Any]]:
    """The prior's evidence and first references for the edges with these numbers."""
    prior = found.tables.get("prior", pd.DataFrame())
    columns = [name for name in ("evidence", "references") if name in prior]
    if not columns:
        return {}
    assert found.changes is not None
    genes = found.changes.index
    regulator, gene = (
        _places(found.regulators.index, prior["source"]),
        _places(genes, prior["target"]),
    )
    numbers = pd.Series(regulator * len(genes) + gene)[(regulator >= 0) & (gene >= 0)]
    numbers = numbers[numbers.isin(pairs)].drop_duplicates()
    rows = prior[columns].iloc[numbers.index].set_axis(numbers.to_numpy()).reindex(pairs)
    support = {name: as_text(rows[name]).tolist() for name in columns}
    if "references" in support:
        texts, more = support["references"], [0] * len(pairs)
        for at, text in enumerate(texts):
            if (extra := text.count(";") + 1 - MOST_REFERENCES) > 0:
                texts[at], more[at] = text.rsplit(";", extra)[0], extra
        support["more_references"] = more
    return support
