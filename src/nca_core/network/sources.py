"""Priors from a file, or from sources.tsv by name."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nca_core.digest import library_digest
from nca_core.errors import InputError, naming, unknown
from nca_core.genes.tables import look_up, reading, symbols
from nca_core.io.catalogue import catalogue, derived, fetch, network_names, parts_of
from nca_core.io.networks import read_edges
from nca_core.io.tables import read_table
from nca_core.network.evidence import (
    LAYERS,
    YEAST_LAYERS,
    integrate,
    merge_priors,
    reference_confidence,
)
from nca_core.network.prior import Prior, as_prior, tidy_network
from nca_core.provenance import checksum

logger = logging.getLogger(__name__)

Files = Mapping[str, str | Path]
"""The paths of sources, by name."""

NAMESAKES = {
    "TTF1": "NKX2-1",
    "SF1": "NR5A1",
    "TCF4": "TCF7L2",
    "TCF3": "TCF7L1",
    "NRF1": "NFE2L1",
    "HLF": "EPAS1",
}
"""Symbols that papers also use for another regulator, so that text mining lists edges for both."""
_NO_REGULATORS = ["TTF1"]
"""It ends the transcription of ribosomal RNA, so none of its listed targets is its own."""


def read_network(
    path: str | Path, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a prior as source, target and weight (signed, or NaN for an unknown sign).

    The file's confidence, evidence and references follow, if it has them. The layout is recognised
    from the content. `columns` maps our columns to the file's own headers, where those are unusual.
    """
    edges = read_edges(path, sheet, columns)
    with naming(path):
        return graded(edges)


def graded(edges: pd.DataFrame) -> pd.DataFrame:
    """The tidy network. Without a confidence of their own, edges get one from their references."""
    network = tidy_network(edges)
    if "references" in network and "confidence" not in edges:
        network.insert(3, "confidence", reference_confidence(network["references"]))
    return network


def load_prior(name: str, mirror: str | Path | None = None) -> pd.DataFrame:
    """A network of sources.tsv, such as "collectri", from the cache, the mirror or its address.

    "integrated" is for non-commercial use only. `mirror` is a folder of downloaded files, in place
    of NCA_MIRROR.
    """
    name = _known(name)
    return source_network(name, source_files(name, mirror))


def find_prior(given: str | Path) -> tuple[pd.DataFrame, list[Path]]:
    """The network in a file or, if there is no such file, of that name; and the files read."""
    path = Path(given)
    if path.is_file() or not str(given).isidentifier():
        return read_network(path), [path]
    try:
        name = _known(str(given))
    except InputError as error:
        raise InputError(f"There is no file {given}. {error}") from None
    files = source_files(name)
    return source_network(name, files), list(files.values())


def prior_of(network: pd.DataFrame | str | Path) -> Prior:
    """From a table, a file or a source's name."""
    return as_prior(find_prior(network)[0] if isinstance(network, str | Path) else network)


def source_files(name: str, mirror: str | Path | None = None) -> dict[str, Path]:
    rows = catalogue()
    return {
        part: fetch(part, mirror, read_edges if is_unpinned(rows[part]) else None)
        for part in parts_of(name)
    }


def is_unpinned(row: Mapping[str, str]) -> bool:
    return bool(row["other_file"] or not row["sha256"])


def source_network(name: str, files: Files) -> pd.DataFrame:
    """A source's tidy network. It is built once, and then read from the cache."""
    checksums = {part: checksum(path) for part, path in files.items()}
    state_terms(name, checksums)

    def build() -> pa.Table:
        if name == "integrated":
            network = integrate(layers(files))
        elif name == "yeast":
            network = yeast(files)
        else:
            network = graded(source_edges(name, files[name]))
        if "confidence" not in network:
            network.insert(3, "confidence", 1.0)
        return pa.Table.from_pandas(network, preserve_index=False)

    network = derived(
        name, [library_digest(Path(__file__)), *checksums.values()], build
    ).to_pandas()
    network.attrs["source"] = name
    return network


def state_terms(name: str, checksums: Mapping[str, str]) -> None:
    """Warn of non-commercial terms, and of a second address's file in place of the pinned one."""
    rows = catalogue()
    if re.search("(?<!may be )for non-commercial use", rows[name]["terms"]):
        logger.warning("Terms of the prior %s: %s.", name, rows[name]["terms"])
    for part, found in checksums.items():
        if rows[part]["other_file"] and found != rows[part]["sha256"]:
            logger.warning(
                "%s was read from another file than the pinned one, such as its publisher's, so "
                "results may differ a little from those of others.",
                part,
            )


def layers(files: Files | None = None) -> dict[str, pd.DataFrame]:
    """The edges of each layer of `integrated` as listed, with one name a gene: CollecTRI's."""
    files = files or source_files("integrated")
    tables = {name: source_edges(name, files[name]) for name in LAYERS}
    ends = ["source", "target"]
    with reading(files):
        curated = pd.Index(pd.unique(tables["collectri"][ends].to_numpy().ravel()))
        gene, _, former = look_up(curated, "human")
        # Where it has two names for a gene, the current one is written last, and so stays.
        order = np.argsort(-former, kind="stable")
        spelling = dict(zip(gene[order], curated[order], strict=True))
        for table in tables.values():
            for end in ends:
                codes, names = pd.factorize(table[end])
                gene = look_up(names, "human").gene
                newest = pd.Series(gene).map(spelling).fillna(pd.Series(symbols(gene, "human")))
                table[end] = np.where(gene < 0, names, newest)[codes]
    return tables


def yeast(files: Files) -> pd.DataFrame:
    """Both sources under standard names. An edge that they share counts more, and has a sign."""
    with reading(files):
        parts = {}
        for name, layer in YEAST_LAYERS.items():
            edges = read_edges(files[name]).dropna(subset="target")
            ends = {end: _current(edges[end], "yeast") for end in ("source", "target")}
            parts[layer.evidence] = edges.assign(**ends)
    return merge_priors(parts, {layer.evidence: layer.weight for layer in YEAST_LAYERS.values()})


def _ecoli(path: str | Path) -> pd.DataFrame:
    """The file names some genes in two ways, and grades its evidence from 0 to 2."""
    table = read_table(path)
    if missing := {"regulator", "gene_id", "effect", "evidence", "source"} - set(table):
        raise InputError(f"{path} is not laid out as the source ecoli is: it lacks {min(missing)}.")
    with reading({"ecoli": path}):
        targets = _current(table["gene_id"], "ecoli")
    return pd.DataFrame(
        {
            "source": table["regulator"],
            "target": targets,
            "weight": table["effect"].map({"+": 1.0, "-": -1.0}),
            "confidence": 1 + pd.to_numeric(table["evidence"], errors="coerce").fillna(0),
            "evidence": table["source"],
        }
    )


def _current(names: pd.Series, species: str) -> np.ndarray:
    codes, distinct = pd.factorize(names)
    gene = look_up(distinct, species).gene
    return np.where(gene < 0, distinct, symbols(gene, species))[codes]


def source_edges(name: str, path: str | Path) -> pd.DataFrame:
    """The edges of a source with one file, with the repairs that it is known to need."""
    row, edges = catalogue()[name], _ecoli(path) if name == "ecoli" else read_edges(path)
    if name == "hallmark":
        edges["source"] = edges["source"].str.removeprefix("HALLMARK_")
    elif name in ("collectri", "trrust"):
        edges = _without_namesakes(edges)
    elif name in LAYERS and row["file"].endswith(".gmt"):
        # ChEA3 names a set after its regulator and its experiment: VDR_24763502_CHIPSEQ_THP1.
        codes, sets = pd.factorize(edges["source"])
        edges["source"] = sets.str.split("_").str[0].take(codes)
    return edges.assign(kind=row["sets"] or "regulator")


def _without_namesakes(edges: pd.DataFrame) -> pd.DataFrame:
    """Give an edge to the regulator that its paper meant, whose own sign for it stands."""
    for name, meant in NAMESAKES.items():
        listed = edges["source"] == name
        both = listed & edges["target"].isin(edges["target"][edges["source"] == meant])
        edges.loc[both, "weight"] = np.nan
        edges.loc[listed if name in _NO_REGULATORS else both, "source"] = meant
    return edges


def _known(name: str) -> str:
    if (key := str(name).strip().lower()) not in network_names():
        raise unknown("prior", name, network_names())
    return key
