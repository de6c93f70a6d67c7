"""GEO accessions as files in the user's cache, for a study prepared outside the workflow."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nca_core.io.catalogue import cache_folder, catalogue


def from_geo(table: Any, series: Any, annotation: Any, platform: str | None) -> tuple[Any, ...]:
    """The first three with each accession as its file, and with what the series matrix lacks."""
    if not (_is_accession(series, "GSE") or _is_accession(annotation, "GPL")):
        return table, series, annotation
    from nca_core.io.download import Downloader

    get = Downloader(os.environ.get("NCA_MIRROR"))
    listed = [row for row in catalogue().values() if row["kind"] == "platform"]
    if _is_accession(name := annotation, "GPL"):
        annotation = _cached(f"{name}.platform", lambda path: get.platform(name, path, listed))
    if _is_accession(accession := series, "GSE"):
        stem = "-".join(filter(None, [accession, platform]))
        series = _cached(f"{stem}.txt.gz", lambda path: get.series(accession, platform, path))
        if table is None and annotation is None:
            annotation = _cached(
                f"{stem}.platform", lambda p: get.platform_of(series, p, listed, {})
            )
        if table is None:
            table = _cached(f"{stem}.counts", lambda path: get.counts_of(series, accession, path))
    return table, series, annotation


def _is_accession(name: Any, prefix: str) -> bool:
    return isinstance(name, str) and re.fullmatch(rf"{prefix}\d+", name) is not None


def _cached(name: str, download: Callable[[Path], None]) -> Path | None:
    """None for an empty file, which says that the series needs no such file."""
    if not (path := cache_folder() / name).exists():
        download(path)
    return path if path.stat().st_size else None
