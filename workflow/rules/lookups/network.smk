# Where the priors and the gene tables come from, and where the other stages find them.

import os

from nca_core.config.priors import check_merges
from nca_core.io.catalogue import GENE_SOURCES, GENE_TABLES, parts_of
from nca_core.io.species import VERTEBRATES

with refusing_bad_config():
    check_merges(CONFIG.priors)

# A job that finds that it needs the gene tables fetches them itself.
if CONFIG.mirror:
    os.environ.update(NCA_MIRROR=CONFIG.mirror)


def prior_file(prior):
    """A prior as source, target and weight."""
    return f"{RESULTS}/priors/{prior}.tsv"


def prior_origins(wildcards):
    """The files that a prior is made from, by name."""
    prior = CONFIG.priors[wildcards.prior]
    if prior.simulated:
        return {"table": f"{RESULTS}/{prior.simulated}/simulated/network.tsv"}
    if prior.table:
        return {"table": prior.table}
    own = [name for name in prior.merge or () if name in CONFIG.priors]
    sources = [prior.source] if prior.source else [name for name in prior.merge if name not in own]
    files = {part: source_file(part) for name in sources for part in parts_of(name)}
    return files | {f"prior {name}": prior_file(name) for name in own}


def gene_tables(dataset):
    """The gene tables that are inputs of a dataset's jobs.

    They are its stated vertebrate's, the user's own, and that of a microbe whose prior is named.
    """
    settings = CONFIG.datasets[dataset]
    needed = set(CONFIG.sources)
    if settings.species in VERTEBRATES and not settings.orthologues:
        needed.update(GENE_TABLES[settings.species])
    for prior in CONFIG.priors.values():
        for name in set(prior.merge or ()) - set(CONFIG.priors) or [prior.source]:
            needed.update(() if name in VERTEBRATES else GENE_TABLES.get(name, ()))
    own = {"own_orthologues": settings.orthologues} if settings.orthologues else {}
    return {name: source_file(name) for name in GENE_SOURCES if name in needed} | own


def naming_files(dataset):
    """What decides how a dataset's genes are named. Public priors all use symbols."""
    if CONFIG.datasets[dataset].simulated:
        return {}
    used = [prior for name, prior, _ in CONFIG.fits() if name == dataset] or CONFIG.priors
    origins = {name: CONFIG.priors[name] for name in used if not CONFIG.priors[name].simulated}
    return gene_tables(dataset) | {
        "priors": [prior_file(name) for name, origin in origins.items() if not origin.source],
    }
