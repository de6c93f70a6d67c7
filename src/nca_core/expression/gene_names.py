"""A dataset's rows as genes, before normalisation, so that the counts of one gene are summed.

Ids become the symbols of the data's own species. Each fit then takes those to its prior's names.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nca_core.errors import InputError, Unavailable, examples
from nca_core.expression import probes
from nca_core.expression.options import StudyOptions
from nca_core.expression.source import Source
from nca_core.expression.steps import Steps
from nca_core.genes.recognition import Kind, bare, recognise
from nca_core.genes.tables import look_up, symbols
from nca_core.genes.translation import gives_human_genes, renamed, suits_better, with_species
from nca_core.io.species import VERTEBRATES
from nca_core.names import find_names

_LEAST_MATCH = 0.02


def name_genes(
    source: Source,
    options: StudyOptions,
    priors: Sequence[pd.Index],
    steps: Steps,
    as_ratios: bool = False,
) -> tuple[pd.Series | None, str | None]:
    """The gene of each row id, or None to keep the ids; and the species whose genes these are.

    `priors` are the targets of the priors to come, if known. Ids that one of them uses stay, and
    so do those of ratios, which are not summed, and those that the user's orthologues go by.
    """
    species = options.species
    if options.collapse == "none" and not as_ratios:
        return None, species
    ids = source.values.index
    ids = ids if ids.is_unique else ids.unique()
    given = ids if source.annotation is None else pd.Index(probes.annotate(ids, source.annotation))
    if source.annotation is not None and gives_human_genes(given, options):
        options, species = options.model_copy(update={"species": None}), None
    if as_ratios or options.orthologues is not None:
        return source.annotation, species
    genes, priors = bare(given), [bare(targets) for targets in priors]
    kind = recognise(genes, options)
    beside = source.values.attrs.get("gene_names") if source.annotation is None else None
    names = renamed(ids, beside) if beside else genes

    if kind.id_type == "symbol" and kind.species:
        steps.check("gene ids", f"The genes are named by {kind}, such as {examples(genes, 3)}.")
    elif any(
        _match(genes, targets) and not (beside and suits_better(names, genes, targets))
        for targets in priors
    ):
        pass
    elif beside and (not priors or any(_match(names, t) for t in priors) or _is_known(names)):
        genes = bare(names)
        text = f"The genes go by the names that stand beside their ids: {examples(genes, 3)}."
        steps.check("gene ids", text)
    elif kind.id_type in ("ensembl", "entrez") and (
        kind.species in VERTEBRATES or not priors or any(map(_is_known, priors))
    ):
        genes, found = _symbols(genes, kind, steps)
        species = species or found
    return (source.annotation if genes.equals(given) else pd.Series(genes, ids)), species


def _is_known(ids: pd.Index) -> bool:
    return recognise(ids).species is not None


def _match(genes: pd.Index, targets: pd.Index) -> bool:
    found = (find_names(genes.unique(), targets) >= 0).sum()
    return bool(found >= _LEAST_MATCH * min(len(genes), len(targets)))


def _symbols(genes: pd.Index, kind: Kind, steps: Steps) -> tuple[pd.Index, str | None]:
    """An id without a symbol stays, as one of the genes that the targets are compared with."""
    try:
        kind = with_species(genes, kind)
        if kind.species is None or kind.species not in VERTEBRATES:
            return genes, None
        found = look_up(genes, kind.species).gene
    except Unavailable as error:
        raise InputError(
            f"The rows have ids such as {examples(genes, 2)}, so the gene tables are needed. If "
            "jobs run offline, set the dataset's `species:`, and the tables are fetched where "
            f"Snakemake runs. To keep the ids, set `collapse: none`. {error}"
        ) from None
    known = found >= 0
    text = f"The rows have {kind}, and {known.sum():,} of {len(genes):,} were given a symbol."
    steps.check("gene ids", text)
    return pd.Index(np.where(known, symbols(found, kind.species), genes)), kind.species
