"""A dataset's rows as genes, before normalisation, so that the counts of one gene are summed.

Ids become the symbols of the data's own species. Each fit then takes those to its prior's names.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from nca_core.config.datasets import Dataset
from nca_core.errors import InputError, Unavailable, examples
from nca_core.expression import probes
from nca_core.expression.steps import Steps
from nca_core.genes.recognition import Kind, bare, recognise
from nca_core.genes.tables import look_up, reading, symbols
from nca_core.genes.translation import renamed, suits_better, with_species
from nca_core.io.catalogue import GENE_TABLES
from nca_core.io.results import read_records, read_texts
from nca_core.names import find_names
from nca_core.pipeline.source import Files, Source

_LEAST_MATCH = 0.02


def name_genes(settings: Dataset, source: Source, files: Files, steps: Steps) -> pd.Series | None:
    """The gene of each row id, or None to keep the ids.

    `files` has the user's own `priors`, and `catalogue` if a public prior is used too.
    """
    if settings.simulated or settings.collapse == "none":
        return source.annotation
    ids = source.values.index.unique()
    given = ids if source.annotation is None else pd.Index(probes.annotate(ids, source.annotation))
    genes = bare(given)
    priors = [_targets(path) for path in files.get("priors", ())]
    kind = recognise(genes, settings)
    beside = source.values.attrs.get("gene_names") if source.annotation is None else None
    names = renamed(ids, beside or {})

    if any(
        _match(genes, targets) and not suits_better(names, genes, targets) for targets in priors
    ):
        steps.check("gene ids", f"The genes are named as in the prior: {examples(genes, 3)}.")
    elif beside and (any(_match(names, targets) for targets in priors) or recognise(names).species):
        genes = bare(names)
        text = f"The genes go by the names that stand beside their ids: {examples(genes, 3)}."
        steps.check("gene ids", text)
    elif kind.id_type != "symbol" and (
        (kind.species in GENE_TABLES and priors)
        or files.get("catalogue")
        or any(recognise(targets).species for targets in priors)
    ):
        with reading(files):
            genes = _symbols(genes, kind, files, steps)
    elif kind.species:
        steps.check("gene ids", f"The genes are named by {kind}, such as {examples(genes, 3)}.")
    return source.annotation if genes.equals(given) else pd.Series(genes, ids)


def translated_species(checks_file: str | Path) -> str | None:
    """The species whose tables named the genes of the dataset with this checks.tsv."""
    checks = read_texts(checks_file)["check"].tolist()
    return next((species for species in GENE_TABLES if f"{species} gene ids" in checks), None)


def _targets(path: str) -> pd.Index:
    return bare(pd.Index(read_records(path)["target"].dropna().unique()))


def _match(genes: pd.Index, targets: pd.Index) -> bool:
    found = (find_names(genes.unique(), targets) >= 0).sum()
    return bool(found >= _LEAST_MATCH * min(len(genes), len(targets)))


def _symbols(genes: pd.Index, kind: Kind, files: Files, steps: Steps) -> pd.Index:
    """An id without a symbol stays, as one of the genes that the targets are compared with."""
    try:
        kind = with_species(genes, kind)
        if kind.species not in GENE_TABLES:
            return genes
        found = look_up(genes, kind.species).gene
    except Unavailable as error:
        raise InputError(
            f"{files['expression']} has ids such as {examples(genes, 2)}, so the gene tables are "
            "needed. If jobs run offline, set the dataset's `species:` to human or mouse, and the "
            f"tables are fetched where Snakemake runs. {error}"
        ) from None
    known = found >= 0
    steps.check(
        f"{kind.species} gene ids",
        f"The rows have {kind}, and {known.sum():,} of {len(genes):,} were given a symbol.",
    )
    return pd.Index(np.where(known, symbols(found, kind.species), genes))
