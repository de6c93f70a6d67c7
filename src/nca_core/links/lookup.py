"""The known links and the candidates as numbers, from which the page builds its sentences.

The reasons of LncRNADisease's 120,000 candidates are 25 MB as text.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nca_core.links.data import AXES, LinkData
from nca_core.links.graph import Graph, Side
from nca_core.links.labels import positions_in
from nca_core.links.reasons import KINDS, Reasons, Texts
from nca_core.names import match_key

# Of each side. Beyond it the page keeps the lists of the best-studied entities.
MOST_CANDIDATES = 150_000


def lookup_of(
    data: LinkData, reasons: Reasons, tables: Mapping[str, pd.DataFrame]
) -> dict[str, Any]:
    """Plain lists for JSON. An entity is its position on its side."""
    graph = reasons.graph
    sides = []
    for at, (axis, side) in enumerate(zip(AXES, (graph.rows, graph.columns), strict=True)):
        table = tables[f"candidates_by_{axis}"].query("not known")
        owners = positions_in(side, table, axis)
        counts = np.bincount(owners, minlength=len(side))
        order = np.argsort(-graph.support.sum(axis=1 - at), kind="stable")
        left_out = order[counts[order].cumsum() > MOST_CANDIDATES]
        kept = np.flatnonzero(~np.isin(owners, left_out))
        kept = kept[np.argsort(owners[kept], kind="stable")]
        sides.append(
            {
                "noun": data.nouns[at],
                "names": reasons.names[at].tolist(),
                "aliases": _aliases(side, reasons.names[at], data.names.get(axis)),
                "left_out": np.sort(left_out).tolist(),
                "candidates": _pairs(table.iloc[kept], reasons),
            }
        )
    names = data.matches.query("kind != 'record'").groupby("kind", sort=False)
    return {
        "sides": sides,
        "links": _links(graph),
        "screens": _screens(graph),
        "broader": [] if graph.broader is None else np.array(graph.broader.nonzero()).tolist(),
        "best": _pairs(tables["candidates"], reasons),
        "kinds": KINDS.tolist(),
        "warnings": data.warnings,
        "dated": graph.dated,
        "by_date": "dates" in data.links,
        "back_test": tables["back_test"].replace({np.nan: None}).to_dict("records"),
        "matches": [
            {"kind": kind, "names": len(each), "unmatched": int((~each["matched"]).sum())}
            for kind, each in names
        ],
    }


def _aliases(side: Side, readable: Texts, names: pd.Series | None) -> list[list[str]]:
    """Each entity's synonyms and id, without those that repeat its name in another case."""
    own = pd.Series(side.ids, side.ids.astype(object), dtype=object)
    names = own if names is None or names.empty else pd.concat([names, own]).dropna()
    owners = match_key(side.ids).get_indexer(match_key(names.index))
    found: list[dict[str, str]] = [{key: ""} for key in match_key(readable)]
    for owner, key, name in zip(owners, match_key(names), names, strict=True):
        if owner >= 0:
            found[owner].setdefault(key, str(name))
    return [list(filter(None, each.values())) for each in found]


def _pairs(table: pd.DataFrame, reasons: Reasons) -> dict[str, list[Any]]:
    rows = positions_in(reasons.graph.rows, table, "row")
    columns = positions_in(reasons.graph.columns, table, "column")
    pairs = {"row": rows, "column": columns, **reasons.behind(rows, columns)}
    if "chance" in table:
        pairs["percent"] = np.rint(100 * table["chance"].to_numpy(float)).astype(int)
    return {name: values.T.tolist() for name, values in pairs.items()}


def _links(graph: Graph) -> dict[str, list[Any]]:
    """Each link with its references, those of the smallest and then the latest studies first."""
    rows, columns = (each.tolist() for each in graph.links.nonzero())
    papers: dict[tuple[int, int], list[str]] = {
        pair: [] for pair in zip(rows, columns, strict=True)
    }
    if graph.reports is not None:
        reports = graph.reports.query("reference != ''")
        reports = reports.sort_values(["weight", "time"], ascending=False)
        for row, column, reference in reports[["row", "column", "reference"]].to_numpy():
            papers[row, column].append(reference)
    return {"row": rows, "column": columns, "papers": list(papers.values())}


def _screens(graph: Graph) -> list[str]:
    return [] if graph.reports is None else sorted(set(graph.reports.query("screen")["reference"]))
