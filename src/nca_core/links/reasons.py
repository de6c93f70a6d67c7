"""Why a pair is a candidate: the known links behind it, and who reported them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import diags_array

from nca_core.arrays import Floats, Ints
from nca_core.links.graph import Graph, batches
from nca_core.links.smoothers import NEIGHBOURS, SEARCHED, nearest

# A reason names this many links on either side, and this many references for each.
LINKS_SHOWN = 2
REFERENCES_SHOWN = 2
# Likeness (up to 1) times support (1 for a usual study) below this is not worth a mention.
LEAST_MERIT = 0.02
KINDS = np.array(["", "features", "shared links", "features or shared links"], object)

Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Reasons:
    """`names` are those of the rows and of the columns, and `weights` those that `auto` learnt."""

    graph: Graph
    names: tuple[Texts, Texts]
    weights: Mapping[str, float]

    def of(self, rows: Ints, columns: Ints) -> pd.DataFrame:
        """follows_from, reason and references for each pair."""
        parts = batches(np.arange(len(rows)), NEIGHBOURS)
        tables = [self._of(rows[part], columns[part]) for part in parts]
        empty = pd.DataFrame(columns=["follows_from", "reason", "references"])
        return pd.concat(tables or [empty], ignore_index=True)

    def behind(self, rows: Ints, columns: Ints) -> dict[str, Ints]:
        """What `of` puts into words, as positions, where -1 is none.

        `columns` are the row's own similar ones and `rows` the column's, a few for each pair. Their
        kinds index `KINDS`. `kin` is the broader or narrower column that the pair follows from.
        """
        ends = [np.append(each, -1) for each in self.graph.links.nonzero()]
        of_rows, row_kind = self._linked(self._alike[0], rows, columns, axis=0)
        of_columns, column_kind = self._linked(self._alike[1], columns, rows, axis=1)
        return {
            "columns": ends[1][of_columns],
            "column_kind": column_kind,
            "rows": ends[0][of_rows],
            "row_kind": row_kind,
            "kin": ends[1][self._follows(rows, columns)[1]],
        }

    def _of(self, rows: Ints, columns: Ints) -> pd.DataFrame:
        row, column = self.names[0][rows], self.names[1][columns]
        of_rows, row_kind = self._linked(self._alike[0], rows, columns, axis=0)
        of_columns, column_kind = self._linked(self._alike[1], columns, rows, axis=1)
        others, own = self._listed(of_rows, axis=0), self._listed(of_columns, axis=1)
        like_row, like_column = KINDS[row_kind], KINDS[column_kind]
        follows, of_kin = self._follows(rows, columns)
        counts = [self.graph.links.sum(axis=axis).astype(int) for axis in (1, 0)]
        parts = zip(
            row,
            column,
            own,
            like_column,
            others,
            like_row,
            counts[0][rows],
            counts[1][columns],
            strict=True,
        )
        behind = np.column_stack([self._link_at(rows, columns), of_kin, of_columns, of_rows])
        references = [
            ";".join(dict.fromkeys(sum(each, ()))) for each in self._references[behind].tolist()
        ]
        reasons = [_sentences(*each) for each in parts]
        return pd.DataFrame({"follows_from": follows, "reason": reasons, "references": references})

    def _linked(
        self, alike: "_Alike", entities: Ints, partners: Ints, axis: int
    ) -> tuple[Ints, Ints]:
        """The links of the entities' neighbours to the partners, and how the neighbours are alike.

        A neighbour counts by its likeness and by the support of its link.
        """
        neighbours = alike.positions[entities]
        ends = neighbours, partners[:, None]
        links = self._link_at(*(ends if axis == 0 else ends[::-1]))
        merits = alike.likeness[entities] * np.append(self._support, 0)[links]
        best = np.argsort(-merits, axis=1, kind="stable")[:, :LINKS_SHOWN]
        lines = np.arange(len(best))[:, None]
        links = np.where(merits[lines, best] > LEAST_MERIT, links[lines, best], -1)
        by_features = alike.by_features[entities[:, None], best]
        kinds = (by_features & (links >= 0)).any(axis=1) + 2 * (~by_features & (links >= 0)).any(
            axis=1
        )
        return links, np.asarray(kinds)

    def _listed(self, links: Ints, axis: int) -> Texts:
        """The names at one end of the links, each with a reference."""
        words = self.names[axis][self.graph.links.nonzero()[axis][links]] + self._citations[links]
        text = np.where(links[:, 0] >= 0, words[:, 0], "")
        for more, link in zip(words.T[1:], links.T[1:], strict=True):
            text[link >= 0] += " and " + more[link >= 0]
        return text

    def _follows(self, rows: Ints, columns: Ints) -> tuple[Texts, Ints]:
        """The row's best-supported link to a narrower column, or else to the nearest broader."""
        texts, links = np.full(len(rows), "", object), np.full(len(rows), -1)
        if (tree := self.graph.broader) is None:
            return texts, links
        own = self.graph.support[rows]
        broader = own.sign() * tree[columns] @ diags_array(1 + tree.sum(axis=1))
        narrower = own * tree.T.tocsr()[columns]
        for word, kin in [("broader: ", broader), ("narrower: ", narrower)]:
            found = np.flatnonzero(kin.sum(axis=1))
            best = kin[found].argmax(axis=1) if len(found) else found
            texts[found] = word + self.names[1][best]
            links[found] = self._link_at(rows[found], best)
        return texts, links

    @cached_property
    def _citations(self) -> Texts:
        return np.array([f" [{each[0]}]" if each else "" for each in self._references], object)

    @cached_property
    def _alike(self) -> tuple["_Alike", "_Alike"]:
        """Features and shared links count as much as the model relied on them."""

        def reliance(*families: str) -> float:
            used = (
                w
                for name, w in self.weights.items()
                if name.startswith(families) and "mean" not in name
            )
            return sum(used) + 0.01

        by_links = reliance("links")
        return (
            _Alike.among_rows(self.graph, reliance("rows", "both"), by_links),
            _Alike.among_rows(self.graph.transposed(), reliance("columns", "both"), by_links),
        )

    @cached_property
    def _keys(self) -> pd.Index:
        rows, columns = self.graph.links.nonzero()
        return pd.Index(rows.astype(np.int64) * self.graph.shape[1] + columns)

    @cached_property
    def _support(self) -> Floats:
        return self.graph.support[self.graph.links.nonzero()]

    def _link_at(self, rows: Ints, columns: Ints) -> Ints:
        """The number of each pair's link, or -1."""
        keys = rows.astype(np.int64) * self.graph.shape[1] + columns
        return self._keys.get_indexer(keys.ravel()).reshape(keys.shape)

    @cached_property
    def _references(self) -> Texts:
        """By link, those of the smallest and then latest studies. The entry at -1 is empty."""
        found = np.empty(len(self._keys) + 1, object)
        found.fill(())
        if (reports := self.graph.reports) is not None:
            reports = reports[reports["reference"] != ""].sort_values(
                ["weight", "time"], ascending=False
            )
            best = reports.groupby(["row", "column"]).head(REFERENCES_SHOWN)
            links = self._link_at(best["row"].to_numpy(), best["column"].to_numpy())
            for link, reference in zip(links.tolist(), best["reference"], strict=True):
                found[link] += (reference,)
        return found


def _sentences(
    row: str, column: str, own: str, like_column: str, others: str, like_row: str, *counts: int
) -> str:
    text = f"{row} is linked to {own}, similar to {column} by {like_column}. " if own else ""
    if others:
        text += f"Linked to {column}: {others}, similar to {row} by {like_row}. "
    return text + f"Known links: {counts[0]} for {row}, {counts[1]} for {column}."


@dataclass(frozen=True)
class _Alike:
    """Each entity's nearest among the best-linked ones, and whether features make them so."""

    positions: Ints
    likeness: Floats
    by_features: NDArray[np.bool_]

    @classmethod
    def among_rows(cls, graph: Graph, of_features: float, of_links: float) -> "_Alike":
        support, every = graph.support, np.arange(graph.shape[0])
        to = np.sort(np.argsort(-support.sum(axis=1), kind="stable")[:SEARCHED])
        # Unlike the cosine, this leaves a row that only screens report unlike all others.
        profiles = (
            diags_array(np.sqrt(of_links / np.maximum((support**2).sum(axis=1), 1))) @ support
        )
        compare, back = graph.rows.compared(graph.rows), profiles[to].T.tocsr()

        def likeness(positions: Ints, to: Ints) -> Floats:
            return of_features * compare(positions, to) + (profiles[positions] @ back).toarray()

        positions, total = nearest(likeness, [(every, to)], every)
        places = np.searchsorted(to, positions)
        shared = [
            np.take_along_axis((profiles[batch] @ back).toarray(), places[batch], axis=1)
            for batch in batches(every, len(to))
        ]
        return cls(
            positions,
            total / (of_features * bool(graph.rows.views) + of_links),
            2 * np.vstack(shared) < total,
        )
