"""Which barcodes are cells, and which row of a table of labels belongs to each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.io.tables import read_table

# Tools put a sample's name or number around the bases: ctrl_AAACCTGA-1, AAACCTGA-1_2, AAACCTGA.1.
_BARCODE = r"^(.*?)([ACGT]{12,})(.*)$"
EMPTY_DEPTH, _EMPTY_SHARE = 100, 1 / 50


def called_cells(depths: Floats) -> Bools | None:
    """The cells among unfiltered droplets, or None if most barcodes are cells already.

    A cell has at least a tenth of the molecules of the cells' 99th percentile. That is the first
    step of Cell Ranger's own calling (Zheng et al. 2017), here repeated until the number is stable.
    """
    ranked, n_cells = np.sort(depths)[::-1], min(3000, len(depths))
    for _ in range(20):
        least = max(ranked[n_cells // 100] / 10, 1)
        n_cells = int((ranked >= least).sum())
    if not n_cells or np.median(depths) >= min(EMPTY_DEPTH, _EMPTY_SHARE * ranked[n_cells // 2]):
        return None
    return depths >= least


def _split(names: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Each name's bases, and what stands around them. A name with no bases is kept whole."""
    texts = pd.Series(names.astype(str), dtype=object)
    parts = texts.str.extract(_BARCODE)
    return parts[1].fillna(texts).to_numpy(), (parts[0] + "*" + parts[2]).fillna("*").to_numpy()


@dataclass(eq=False)
class Labels:
    """A table of cells. Its rows are grouped by sample, as two samples may share a barcode."""

    table: pd.DataFrame
    name: str
    samples: list[str]
    barcodes: pd.Index | None = None
    groups: dict[tuple[str, str], pd.Series] = field(default_factory=dict)
    used: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Any, samples: list[str]) -> "Labels":
        if isinstance(source, pd.DataFrame):
            if not len(source):
                raise InputError("The table of labels has no rows.")
            table = source
            # Barcodes may be in the index, whose name a column may have too.
            if not pd.api.types.is_integer_dtype(source.index) and source.index.name not in table:
                table = table.reset_index()
            return cls(table, "The table of labels", samples)
        table = read_table(Path(source))
        return cls(table.mask(table.isin(["", "NA"])), str(source), samples)

    def rows_of(self, names: pd.Index, called: Bools | None, sample: str | None) -> np.ndarray:
        """The row of each cell, or -1. Raw droplets hold every barcode, so `called` ones decide."""
        if self.barcodes is None:
            self._find_barcodes(names)
        assert self.barcodes is not None
        if not names.is_unique:
            raise InputError(
                f"Several cells are called {names[names.duplicated()][0]}, so {self.name} cannot "
                "tell them apart. Put each cell's sample before its barcode, in both."
            )
        if self.barcodes.is_unique:
            spellings = [names] if sample is None else [sample + mark + names for mark in "_-:."]
            for spelling in spellings:
                rows = self.barcodes.get_indexer(spelling)
                if (rows >= 0).all() or (rows >= 0).sum() == len(self.barcodes):
                    return rows
        bases, around = _split(names)
        rows = np.full(len(names), -1)
        for mark, places in pd.Series(around).groupby(around).indices.items():
            sure = bases[places] if called is None else bases[places[called[places]]]
            owner = f"{sample or 'the cells'} ({mark})"
            for key in self._groups_of(pd.Index(sure).unique(), sample, mark):
                found = self.groups[key].reindex(bases[places], fill_value=-1).to_numpy()
                if (
                    self.used.setdefault(key, owner) != owner
                    or (rows[places][found >= 0] >= 0).any()
                ):
                    raise self._ambiguous()
                rows[places[found >= 0]] = found[found >= 0]
        if (rows < 0).all():
            raise InputError(
                f"{self.name} does not list the cells{f' of {sample}' if sample else ''}. Those "
                f"are called {examples(names[:2])}, and its own {examples(self.barcodes[:2])}. "
                "Add a column of the samples' names, and leave out a sample that has no labels."
            )
        return rows

    def _groups_of(self, bases: pd.Index, sample: str | None, mark: str) -> list[tuple[str, str]]:
        """Those that name the sample, or else that are mostly its cells: by chance, 1% are."""
        if named := [key for key in self.groups if sample is not None and key[0] == sample]:
            return [key for key in named if key[1] == mark] or named
        return [
            key
            for key, rows in self.groups.items()
            if key[0] not in self.samples
            and (bases.get_indexer(rows.index) >= 0).sum() > min(len(rows), len(bases)) / 2
        ]

    def _find_barcodes(self, names: pd.Index) -> None:
        table, known = self.table, pd.Index(_split(names[:100_000])[0])

        def likeness(column: Any) -> tuple[float, int]:
            texts = pd.Index(table[column].dropna().astype(str)).unique()
            first = texts[:1000].to_series()
            return first.str.match(_BARCODE).sum() + texts.isin(known).sum(), len(texts)

        column = max(table, key=likeness)
        table = table[table[column].notna()].drop_duplicates().reset_index(drop=True)
        self.barcodes, self.table = pd.Index(table[column].astype(str)), table.drop(columns=column)
        bases, around = _split(self.barcodes)
        keys = pd.DataFrame({"sample": self._sample_column(), "around": around})
        if keys.assign(bases=bases).duplicated().any():
            raise self._ambiguous()
        for key, rows in keys.groupby(["sample", "around"]).indices.items():
            self.groups[key] = pd.Series(rows, bases[rows])

    def _sample_column(self) -> Any:
        """The column with the samples' names or, if barcodes repeat, one that parts them."""
        texts = self.table.astype(str)
        for column in texts:
            if self.samples and set(self.samples) <= set(texts[column]):
                return texts[column]
        if self.barcodes is not None and not self.barcodes.is_unique:
            for column in texts.nunique().loc[lambda n: n <= len(texts) / 10].sort_values().index:
                if not texts[[column]].assign(_barcode=self.barcodes).duplicated().any():
                    return texts[column]
        return ""

    def _ambiguous(self) -> InputError:
        return InputError(
            f"{self.name} has barcodes that fit more than one cell or row. Give it one row for "
            "each cell, and a column with the name of the cell's sample."
        )
