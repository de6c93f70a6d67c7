"""A prior's one job: from its files to a tidy network, and what became of their rows."""

from collections.abc import Mapping

import pandas as pd

from nca_core.config.priors import PriorSource
from nca_core.errors import naming
from nca_core.io.catalogue import parts_of
from nca_core.io.networks import read_edges
from nca_core.io.results import read_records
from nca_core.network.evidence import merge_priors
from nca_core.network.sources import graded, source_edges, source_network, state_terms
from nca_core.network.summary import summarise_prior
from nca_core.provenance import checksum


def tidy_prior(settings: PriorSource, files: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    """`files` has a "table", or sources by name and the config's priors as "prior NAME"."""

    def source(name: str) -> pd.DataFrame:
        return source_network(name, {part: files[part] for part in parts_of(name)})

    if settings.merge:
        parts = {
            name: read_records(path) if (path := files.get(f"prior {name}")) else source(name)
            for name in settings.merge
        }
        listed = pd.concat(parts.values())
        network = merge_priors(parts, settings.merge)
    elif settings.source and settings.source not in files:
        listed = network = source(settings.source)
    else:
        path = files[settings.source or "table"]
        if settings.source:
            state_terms(settings.source, {settings.source: checksum(path)})
        if settings.source and not (settings.worksheet or settings.columns):
            listed = source_edges(settings.source, path)
        else:
            columns: dict[str, str] = {str(ours): own for ours, own in settings.columns.items()}
            listed = read_edges(path, settings.worksheet, columns)
        with naming(path):
            network = graded(listed.assign(kind=settings.kind) if settings.kind else listed)
    if settings.kind:
        network = network.drop(columns="kind", errors="ignore")
        network = network if settings.kind == "regulator" else network.assign(kind=settings.kind)
    return {"network": network, "summary": summarise_prior(listed, network)}
