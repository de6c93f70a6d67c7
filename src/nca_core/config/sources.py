"""The `sources` section: local files that replace the public ones in sources.tsv."""

import re
from collections.abc import Iterable, Mapping

from nca_core.config.base import File
from nca_core.errors import InputError, unknown
from nca_core.io.catalogue import Catalogue

LocalSources = dict[str, File]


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
