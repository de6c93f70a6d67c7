"""From the data's ids to the names that a prior uses."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Ints
from nca_core.checks import Check
from nca_core.errors import InputError, Unavailable, examples
from nca_core.genes.options import GeneIds
from nca_core.genes.own_tables import NO_ORTHOLOGUE, annotated, counterparts
from nca_core.genes.own_tables import Annotation as Annotation
from nca_core.genes.recognition import Kind, bare, may_differ_in_age, recognise
from nca_core.genes.tables import checksums, entrez_species, has_orthologue, look_up, symbols
from nca_core.io.catalogue import GENE_TABLES
from nca_core.io.species import OTHERS, VERTEBRATES
from nca_core.names import find_names, match_key, name_order

logger = logging.getLogger(__name__)

_PLAIN, _NUMBERS = Kind("symbol", None), Kind("entrez", None)

LEAST_FOUND = 0.25
"""A smaller share of the prior's edges is a warning."""
LEAST_CARRIED = 0.5
"""So is a smaller share after the step to another species, which adds doubts of its own."""


@dataclass(frozen=True, eq=False)
class Translation:
    ids: pd.Index
    names: pd.Index
    """Each id's name, the prior's if it has one. Ids with one name are one gene; "" is none."""
    targets: pd.Index
    n_edges: Ints
    place: Ints
    """The place in `names` of each target and then each regulator, or -1."""
    as_given: Bools
    """Whether each target is among the ids themselves, letter case aside."""
    route: str
    """How the others were found."""
    tables: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each gene table that was used, by its name in sources.tsv."""
    trouble: str = ""
    species: str | None = None
    """That of the data, where it is stated or was recognised on the way."""
    surviving: float | None = None
    """The share of the prior's edges whose target has an orthologue in the data's species."""
    foreign: bool = False
    """Whether the prior was carried to a species other than human and mouse."""

    @property
    def found(self) -> Bools:
        return self.place[: len(self.targets)] >= 0

    @property
    def doubtful(self) -> bool:
        """Whether the check is a warning that a fit must repeat."""
        return bool(self.trouble) or (self.foreign and not self.check().ok)

    def check(self) -> Check:
        """What was translated and lost, as shares of the prior's edges."""
        total, lost = self.n_edges.sum(), ~self.found & (self.n_edges > 0)
        share = self.n_edges[self.found].sum() / total
        text = f"The data have the targets of {_percent(share)} of the prior's {total:,} edges"
        if translated := self.n_edges[self.found & ~self.as_given].sum():
            text += f" ({_percent(translated / total)} {self.route})"
        if lost.any():
            worst = np.flatnonzero(lost)[np.argsort(-self.n_edges[lost], kind="stable")]
            absent = examples(self.targets[worst].tolist(), 3)
            text += f"; {_percent(1 - share)} are lost, for want of {absent}"
        if self.surviving is not None:
            text += f". The targets of {_percent(self.surviving)} have an orthologue in "
            text += str(self.species)
        enough = share >= (LEAST_CARRIED if self.foreign else LEAST_FOUND)
        if not enough:
            text += ". That is a poor share: a regulator may be missed for want of its targets"
        return Check("genes", bool(enough and not self.trouble), f"{text}. {self.trouble}".strip())

    def table(self) -> pd.DataFrame:
        """The targets that were translated or lost, with their numbers of edges and their ids.

        A translated regulator that is no target follows, with no edges.
        """
        shown = np.flatnonzero(~(self.as_given & self.found) & (self.n_edges > 0))
        ids: dict[str, list[str]] = {}
        for name, given in zip(self.names.tolist(), self.ids.tolist(), strict=True):
            ids.setdefault(name, []).append(given)
        names, own = self.names.to_numpy(), self.place[len(self.targets) :]
        own = np.setdiff1d(own[own >= 0], self.place[: len(self.targets)])
        own = own[match_key(names[own]) != match_key(self.ids[own])]
        own = own[name_order(self.names[own])]
        places = np.append(self.place[shown], own)
        table = {
            "target": np.append(self.targets[shown], names[own]),
            "edges": np.append(self.n_edges[shown], 0 * own),
            "outcome": np.where(places >= 0, "translated", "lost"),
            "ids": [";".join(sorted(ids[names[at]])) if at >= 0 else "" for at in places],
        }
        return pd.DataFrame(table).sort_values("edges", ascending=False, kind="stable")


def _percent(share: float) -> str:
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}"


def translate(
    ids: pd.Index,
    targets: pd.Index,
    regulators: pd.Index,
    n_edges: Ints,
    stated: GeneIds,
    gene_names: Mapping[str, str],
    annotation: Annotation | None = None,
) -> Translation:
    """Match distinct ids to a prior's targets, which have `n_edges` each, and to its regulators.

    Names match as text first. `gene_names` stood beside the ids, and serve if they match better.
    What is left is looked up in the tables, if the kinds of ids or their ages differ.
    """
    wanted = pd.Index(np.concatenate([targets, regulators]), dtype=object)
    keys, linked = bare(wanted), np.flatnonzero(n_edges)
    own = np.arange(len(ids))
    labels, named_beside = bare(ids), False
    if annotation is not None:
        labels = annotated(ids, annotation)
    if paired := stated.orthologues is not None:
        spellings = [labels, *([renamed(ids, gene_names)] if gene_names else [])]
        named = counterparts(spellings, stated.orthologues, keys[linked])
        labels = named.where(labels != "", "")
    elif annotation is None and gene_names:
        beside = renamed(ids, gene_names)
        if named_beside := suits_better(beside, labels, keys[linked]):
            labels = bare(beside)
    if labels is not ids:
        own, labels = pd.factorize(labels)
    place = find_names(labels, keys)
    as_given = (place if labels is ids else find_names(ids, wanted))[: len(targets)] >= 0

    names = labels.to_numpy().copy()
    # Reversed, so that a gene that is both is spelled as the target.
    names[place[place >= 0][::-1]] = wanted.to_numpy()[place >= 0][::-1]
    kinds, tables, trouble = (_PLAIN, _PLAIN), {}, ""
    route = "by the names beside their ids" if named_beside else "by a part of their ids"
    route = "by the orthologues" if paired else route if annotation is None else "by the annotation"
    foreign, surviving = paired, None
    matched = int((place[linked] >= 0).sum())
    if not as_given[linked].all():
        shown = labels[~labels.str.endswith(NO_ORTHOLOGUE)] if paired else labels
        if paired or (annotation is not None and gives_human_genes(labels, stated)):
            stated = GeneIds()
        elif named_beside or annotation is not None:
            stated = stated.model_copy(update={"id_type": None})
        kinds = _kinds(shown, keys[linked], stated)
        _require_kinship(kinds, matched / min(len(labels), len(linked)), shown)
    if matched < len(linked) and _needs_tables(labels, keys[linked], matched, kinds, stated):
        try:
            kinds = with_species(labels, kinds[0]), with_species(keys[linked], kinds[1])
            if (species := {kind.species for kind in kinds}) <= set(GENE_TABLES):
                _require_kinship(kinds, 0, labels)
                possible = _match_by_tables(labels, keys, wanted, kinds, names, place)
                if len(species) > 1 and not paired:
                    surviving = n_edges[possible[: len(targets)]].sum() / n_edges.sum()
                    foreign = species != {"human", "mouse"}
                tables = checksums(str(kinds[0].species)) | checksums(str(kinds[1].species))
                ours = "other names" if kinds[0] == kinds[1] else "{} to {}".format(*kinds)
                route = route if paired else f"by translation from {ours}"
        except Unavailable as error:
            if stated.species or kinds[0].id_type != kinds[1].id_type:
                raise InputError(
                    f"The data and the prior name genes differently ({examples(labels, 2)}; "
                    f"{examples(targets, 2)}), so the gene tables are needed. {error}"
                ) from None
            logger.info("%s", error)
            trouble = (
                "Former symbols and orthologues are among the lost, as the gene tables could not "
                "be downloaded: state the `species` to insist on them."
            )
    if labels is not ids:
        first = np.empty(len(labels), np.int64)
        first[own] = np.arange(len(own))
        names, place = names[own], np.where(place < 0, -1, first[place])
    named = ids if (names == ids.to_numpy()).all() else pd.Index(names, dtype=object)
    facts = route, tables, trouble, kinds[0].species, surviving, foreign
    return Translation(ids, named, targets, n_edges, place, as_given, *facts)


def gives_human_genes(annotated: pd.Index, stated: GeneIds) -> bool:
    """Whether an annotation leads from another species' ids straight to human genes."""
    return stated.species not in ("human", "mouse") and recognise(annotated).species == "human"


def renamed(ids: pd.Index, names: Mapping[str, str]) -> pd.Index:
    """An id keeps itself if it has no name, or several."""
    given = ((name, names.get(name)) for name in ids.tolist())
    return pd.Index([new if new and "///" not in new else old for old, new in given], dtype=object)


def suits_better(these: pd.Index, those: pd.Index, targets: pd.Index) -> bool:
    ours, theirs = ((find_names(ids.unique(), targets) >= 0).sum() for ids in (these, those))
    return bool(ours > theirs)


def _kinds(labels: pd.Index, targets: pd.Index, stated: GeneIds) -> tuple[Kind, Kind]:
    """A short list of symbols may not show its species. The other side's ids then vouch for it."""
    ours, theirs = recognise(labels, stated), recognise(targets)

    def beside(names: pd.Index, other: Kind) -> Kind:
        if other.species in VERTEBRATES and np.mean(names.str.isupper()) > 0.5:
            return Kind("symbol", "human")
        return Kind("symbol", "mouse" if other.species == "human" else other.species)

    if theirs == _PLAIN and ours.species in GENE_TABLES:
        theirs = beside(targets, ours) if stated.species or ours.id_type != "symbol" else theirs
    if ours == _PLAIN and theirs.species in GENE_TABLES and theirs.id_type != "symbol":
        ours = beside(labels, theirs)
    return ours, theirs


def _require_kinship(kinds: tuple[Kind, Kind], share: float, labels: pd.Index) -> None:
    """Refuse a prior of another organism. Some names always agree, and mean unrelated genes.

    Of a species that we do not know, the prior may be its own: it is if most names agree.
    """
    ours, theirs = (kind.species for kind in kinds)
    if not theirs or ours == theirs or {ours, theirs} <= set(VERTEBRATES):
        return
    if not ours:
        # Many genes, with none of the vertebrates' families and few names in common.
        if not (theirs in VERTEBRATES and len(labels) >= 1000 and 0.02 <= share < 0.15):
            return
    elif share >= 0.5 and ours not in OTHERS | VERTEBRATES:
        return
    own = f"the prior `{ours}`" if ours in OTHERS and ours in GENE_TABLES else "a prior of its own"
    raise InputError(
        f"The data have {kinds[0]}{'' if ours else ' of an unknown species'} "
        f"({examples(labels, 3)}), but the prior has {kinds[1]}, and "
        f"nca cannot translate between the two. For this organism use {own}, or give "
        "`orthologues`: a table of each gene and its counterpart in the prior. If the species is "
        f"misjudged, state `species`. These are translated to each other: {', '.join(VERTEBRATES)}."
    )


def _needs_tables(
    labels: pd.Index, targets: pd.Index, matched: int, kinds: tuple[Kind, Kind], stated: GeneIds
) -> bool:
    ours, theirs = kinds
    if not all(kind.species in GENE_TABLES or kind == _NUMBERS for kind in kinds):
        return False
    if ours != theirs:
        return True
    if ours.id_type == "symbol" and ours.species in ("human", "mouse"):
        return bool(stated.species) or may_differ_in_age(labels, targets, matched)
    return False


def with_species(ids: pd.Index, kind: Kind) -> Kind:
    """Find the species of Entrez ids: the one that knows nearly all.

    Row numbers and numbered probes get none. Many are a gene's id too, but a sixth are not.
    """
    if kind != _NUMBERS:
        return kind
    numbers = np.array([int(name) for name in ids.tolist() if name.isdecimal() and len(name) < 19])
    if not len(numbers) or len(numbers) > 0.9 * (np.ptp(numbers) + 1):
        return kind
    # Ids of nine digits include those that were given out after the tables were made.
    older = pd.Index(numbers[numbers < 10**8].astype(str), dtype=object)
    for species in ("human", "mouse"):
        if len(older) and np.mean(look_up(older, species).gene >= 0) > 0.87:
            return Kind("entrez", species)
    return Kind("entrez", entrez_species(numbers))


def _match_by_tables(
    labels: pd.Index,
    keys: pd.Index,
    wanted: pd.Index,
    kinds: tuple[Kind, Kind],
    names: np.ndarray,
    place: Ints,
) -> Bools:
    """Fill in `names` and `place`, by resolving both sides to one symbol.

    A gene takes its best rows: one that matched as text, or else those under current ids, or else
    those under synonyms. Other rows keep their ids. Returns which of the wanted names the
    data's species has a gene for.
    """
    open_, (species, other) = np.flatnonzero(place < 0), (str(kind.species) for kind in kinds)
    possible = np.ones(len(place), bool)
    if species == other:
        both = look_up(labels.append(keys[open_]), species)
        (gene, sought), (former, outdated) = (np.split(a, [len(labels)]) for a in both[::2])
    else:
        _, gene, former = look_up(labels, species)
        _, sought, outdated = look_up(keys[open_], other)
        possible[open_] = has_orthologue(sought, species)
        species = "human"
    # The last place of each array below takes the -1 of an unknown gene.
    size = max(gene.max(), sought.max(initial=0)) + 2
    rank = 1 + former
    rank[place[place >= 0]] = 0
    best = np.full(size, 3)
    np.minimum.at(best, gene, rank)
    chosen = np.flatnonzero((gene >= 0) & (rank == best[gene]))
    asked = chosen[np.isin(gene[chosen], sought)]
    asked = asked[name_order(labels[asked])]
    row = np.full(size, -1)
    row[gene[asked]] = asked
    place[open_] = row[sought]

    if kinds[0] != kinds[1]:
        # The other genes get symbols too, so that a model serves data with any kind of id.
        others = chosen[(rank[chosen] > 0) & (row[gene[chosen]] < 0)]
        new = pd.Index(symbols(gene[others], species), dtype=object)
        free = ~(new.isin(wanted) | (labels.get_indexer(new) >= 0))
        names[others[free]] = new[free]
    # Of the prior's names for one gene, the first current one is written last, and so stays.
    order, spelling = np.argsort(outdated, kind="stable")[::-1], np.empty(size, object)
    spelling[sought[order]] = wanted.to_numpy()[open_][order]
    asked = asked[rank[asked] > 0]
    names[asked] = spelling[gene[asked]]
    return possible
