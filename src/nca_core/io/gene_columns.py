"""The columns beside a table's ids that say which gene each row is of."""

import re
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.io.matrix import Columns
from nca_core.io.text import header_key

# Headings, the best first.
_NAMES = ["genesymbol", "symbol", "hgncsymbol", "mgisymbol", "genename", "externalgenename"]
_NAMES += ["featurename", "gene", "name"]
_GENE_IDS = [".*gene(stable)?ids?", "entrez(gene)?(id)?"]
_LOOSE_NAMES = [".*genenames?", ".*symbols?", "(pg)?genes"]
_ENSEMBL = r"^ENS[A-Z]*G\d{11}"
_SYMBOL = r"^[A-Z][A-Za-z]{1,7}(\d{1,3}([A-Za-z]\d{0,2})?)?$"
_NO_NAME = ("", "NA", "-")


class GeneNames(dict[str, str]):
    """pandas copies a table's `attrs` at every step, which these are spared."""

    heading = "of names"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @classmethod
    def of(cls, ids: pd.Index, names: pa.Array, heading: str) -> Self:
        pairs = zip(ids.tolist(), names.to_pylist(), strict=True)
        named = cls(pair for pair in pairs if pair[1] not in _NO_NAME)
        named.heading = heading
        return named


def gene_columns(columns: Columns, keys: list[str]) -> dict[str, int]:
    """The columns beside the ids that hold each row's gene: as `gene_names`, and as `gene_ids`.

    Their cells must be single words that vary, unlike descriptions and biotypes. Of such columns,
    the one with the best heading is taken or else the first with values of the right form.
    """
    words = {}
    for at in np.flatnonzero(columns.textual).tolist():
        cells = columns.cells[at].cast(pa.string()).combine_chunks()
        cells = cells[:: max(1, len(cells) // 500)]
        cells = cells.filter(pc.invert(pc.is_in(cells, pa.array(_NO_NAME))))
        if mostly(cells, r"^\S+$") and len(cells.unique()) > len(cells) / 10:
            words[at] = cells
    # GCT's place for symbols.
    keys = ["name" if columns.grid.annotations and key == "description" else key for key in keys]

    def best(headings: list[str], form: str | None = None) -> int | None:
        named = (at for it in headings for at in words if re.fullmatch(it, keys[at]))
        varied = {at: it for at, it in words.items() if len(it.unique()) > max(10, len(it) / 4)}
        formed = (at for at, cells in varied.items() if form and mostly(cells, form))
        return next(chain(named, formed), None)

    names, ids = best(_NAMES), best(_GENE_IDS, _ENSEMBL)
    if names is None and ids is None:
        # These may be aliases or orthologues, so they serve only where the ids are no genes.
        ids = best(_LOOSE_NAMES, _SYMBOL)
    return {role: at for role, at in (("gene_names", names), ("gene_ids", ids)) if at is not None}


def genes_beside(texts: pd.DataFrame) -> dict[str, GeneNames]:
    """The same of a DataFrame's columns of text, by their headings, as its `attrs` hold them."""
    found = {}
    for role, headings in (("gene_names", _NAMES), ("gene_ids", _GENE_IDS)):
        named = (h for it in headings for h in texts if re.fullmatch(it, header_key(str(h))))
        if (heading := next(named, None)) is not None:
            cells = texts[heading].dropna().astype(str)
            found[role] = GeneNames.of(cells.index.astype(str), pa.array(cells), str(heading))
    return found


def mostly(cells: pa.Array, pattern: str) -> bool:
    """Whether most cells match, going by some thousands of them."""
    spread = cells[:: max(1, len(cells) // 2000)]
    return bool(2 * pc.match_substring_regex(spread, pattern).true_count > len(spread))
