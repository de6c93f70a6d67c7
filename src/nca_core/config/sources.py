"""The public files in sources.tsv, and the `sources` section: local files that replace them."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from nca_core.config.base import File
from nca_core.errors import InputError, unknown

LocalSources = dict[str, File]
Catalogue = dict[str, dict[str, str]]


def read_catalogue(path: Path) -> Catalogue:
    """The rows of sources.tsv, by name."""
    with path.open(encoding="utf-8", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}


def check_source_names(
    catalogue: Catalogue, replaced: Iterable[str], priors: Mapping[str, str | None]
) -> None:
    """Refuse keys of `sources`, and the `source` of priors, that name nothing."""
    networks = [name for name, row in catalogue.items() if row["kind"] == "network"]
    files = [name for name, row in catalogue.items() if row["file"]]
    problems = [
        f"sources: {unknown('source', name, files)} A GEO accession is valid too."
        for name in replaced
        if name not in files and not re.fullmatch(r"GSE\d+(-GPL\d+)?|GPL\d+", name)
    ]
    problems += [
        f"priors.{prior}.source: {unknown('source', name, networks)}"
        for prior, name in priors.items()
        if name is not None and name not in networks
    ]
    if problems:
        raise InputError("\n  ".join(["The config is not valid:", *problems]))
