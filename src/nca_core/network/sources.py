"""Priors from a file, or from sources.tsv by name."""

import logging
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from nca_core.digest import library_digest
from nca_core.errors import InputError, naming, unknown
from nca_core.io.catalogue import catalogue, derived, fetch
from nca_core.io.networks import read_edges
from nca_core.network.evidence import LAYERS, integrate, reference_confidence
from nca_core.network.prior import tidy_network
from nca_core.provenance import checksum

logger = logging.getLogger(__name__)

Files = Mapping[str, str | Path]
"""The paths of sources, by name."""


def read_network(
    path: str | Path, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a prior as source, target and weight (+1, -1, or NaN for an unknown sign).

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


def source_files(name: str, mirror: str | Path | None = None) -> dict[str, Path]:
    def check(path: Path) -> None:
        read_edges(path)

    return {
        part: fetch(part, mirror, check if catalogue()[part]["other_file"] else None)
        for part in (LAYERS if name == "integrated" else [name])
    }


def source_network(name: str, files: Files) -> pd.DataFrame:
    """A source's tidy network. It is built once, and then read from the cache."""
    if "non-commercial use only" in (terms := catalogue()[name]["terms"]):
        logger.warning("The terms of the prior %s: %s.", name, terms)

    def build() -> pa.Table:
        if name == "integrated":
            network = integrate(layers(files))
        else:
            network = graded(source_edges(name, files[name]))
        return pa.Table.from_pandas(network, preserve_index=False)

    digests = [library_digest(Path(__file__)), *map(checksum, files.values())]
    return derived(name, digests, build).to_pandas()


def layers(files: Files | None = None) -> dict[str, pd.DataFrame]:
    """The edges of each layer of `integrated`, as listed."""
    files = files or source_files("integrated")
    return {name: source_edges(name, files[name]) for name in LAYERS}


def source_edges(name: str, path: str | Path) -> pd.DataFrame:
    def build() -> pa.Table:
        edges = read_edges(path)
        if catalogue()[name]["file"].endswith(".gmt"):
            # ChEA3 names a set after its regulator and its experiment: VDR_24763502_CHIPSEQ_THP1.
            edges["source"] = edges["source"].str.partition("_")[0]
        return pa.Table.from_pandas(edges, preserve_index=False)

    if name == "dorothea":
        return derived("dorothea-edges", [checksum(path)], build).to_pandas()
    return build().to_pandas()


def _known(name: str) -> str:
    networks = [known for known, row in catalogue().items() if row["kind"] == "network"]
    if (key := str(name).strip().lower()) not in networks:
        raise unknown("prior", name, networks)
    return key
