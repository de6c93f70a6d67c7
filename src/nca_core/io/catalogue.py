"""The public files of sources.tsv by name, and the user's cache of them and of what they give."""

import csv
import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nca_core.errors import Unavailable, unknown
from nca_core.io.species import VERTEBRATES
from nca_core.provenance import checksum

if TYPE_CHECKING:
    import pyarrow as pa

logger = logging.getLogger(__name__)

Catalogue = dict[str, dict[str, str]]

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""Where the workflow's files are: inside the package in a wheel, or else in the checkout."""

SET_KINDS = ("regulator", "pathway", "gene set")
"""What the sets of a prior can be."""
CONFIDENCE = ["confidence", "importance", "likelihood", "MI"]
"""The headers of an edge's confidence: ours, SCENIC's, VIPER's and ARACNe's."""

GENE_TABLES = dict.fromkeys(VERTEBRATES, ("vertebrate_genes", "human_genes", "orthologues")) | {
    "human": ("human_genes", "orthologues"),
    "mouse": ("mouse_genes", "human_genes", "orthologues"),
    "yeast": ("yeast_genes",),
    "ecoli": ("ecoli",),
}
"""The sources that name each species' genes."""
GENE_SOURCES = sorted({name for names in GENE_TABLES.values() for name in names})


@cache
def catalogue() -> Catalogue:
    """The rows of sources.tsv, by name."""
    with (BUNDLE / "config" / "sources.tsv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}


def network_names() -> list[str]:
    return [name for name, row in catalogue().items() if row["kind"] == "network"]


def parts_of(name: str) -> list[str]:
    """The rows whose files make a source: itself, unless it is built from others."""
    return catalogue()[name]["parts"].split() or [name]


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "nca-core")
    return Path(os.environ.get("NCA_CACHE") or usual).expanduser()


def fetch(
    name: str,
    mirror: str | Path | None = None,
    check: Callable[[Path], object] | None = None,
    **patience: Any,
) -> Path:
    """The path of a source's file: in the cache, in the mirror, or downloaded to the cache.

    `check` raises InputError if a download has the wrong content. `patience` is as in `Patience`.
    """
    files = [known for known, row in catalogue().items() if row["file"]]
    if name not in files:
        raise unknown("source", name, files)
    row, mirror = catalogue()[name], mirror or os.environ.get("NCA_MIRROR")
    cached = cache_folder() / row["file"]
    for path in [cached, *([Path(mirror).expanduser() / row["file"]] if mirror else [])]:
        if path.is_file() and row["sha256"] in ("", checksum(path)):
            return path
    if (other := cache_folder() / (row["other_file"] or row["file"])) != cached and other.is_file():
        return other

    from nca_core.io import download
    from nca_core.io.transfer import Patience
    from nca_core.io.unpack import read_bytes

    try:
        downloader = download.Downloader(str(mirror) if mirror else None, Patience(**patience))
        downloader.source(row, cached, check or read_bytes)
    except OSError as error:
        raise Unavailable(
            f"{row['file']} cannot be stored in {cached.parent} ({error.strerror}). Set NCA_CACHE "
            "to a folder that you can write to."
        ) from None
    return cached if row["sha256"] in ("", checksum(cached)) else cached.replace(other)


def derived(name: str, made_from: Iterable[str], build: Callable[[], "pa.Table"]) -> "pa.Table":
    """The table that `build` gives, kept in the cache under the digests of its files and code."""
    import pyarrow as pa

    from nca_core.io.output import whole_file

    key = hashlib.sha256(" ".join(made_from).encode()).hexdigest()[:16]
    path = cache_folder() / f"{name}.{key}.arrow"
    with suppress(OSError, pa.ArrowException), pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
        table.validate(full=True)
        return table
    table = build()
    try:
        with whole_file(path) as scratch, pa.ipc.new_file(str(scratch), table.schema) as writer:
            writer.write_table(table)
    except OSError as error:
        logger.info("%s is not kept for next time: %s", path, error)
    return table
