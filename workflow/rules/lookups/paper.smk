# The datasets and priors of the ISNCA paper's studies, and the files that each job takes.

PAPER = CONFIG.studies.isnca_paper
PAPER_FOLDER = "studies/isnca_paper"
PAPER_RESULTS = f"{RESULTS}/{PAPER_FOLDER}"
PAPER_CLAIMS = f"{PAPER_RESULTS}/claims.tsv"
PAPER_SYSTEM = f"{PAPER_RESULTS}/{{dataset}}/{{prior}}"

with refusing_bad_config():
    PAPER_PRIORS = PAPER.pairs(CONFIG.datasets, CONFIG.priors) if PAPER else {}

# Each table by the name that the claims give it.
TOY_TABLES = {
    "figure2": "simulated_figure2",
    "figure3": "simulated_figure3",
    "accuracy": "simulated_accuracy",
}
EVERY_PRIOR = {"table1": "table1", "table2": "table2", "fits": "figure4"}
FIRST_PRIOR = {"table4": "table4", "schedules": "figure5", "sharing": "shared_regulators"}


def system_files(wildcards):
    folder = f"{RESULTS}/{wildcards.dataset}"
    return {
        "log_ratios": f"{folder}/log_ratios.tsv",
        "columns": f"{folder}/columns.tsv",
        "passes": (
            f"{folder}/passes.tsv" if dataset_of(wildcards).filters(uses_all_genes=False) else []
        ),
        "network": prior_file(wildcards.prior),
        "checks": dataset_checks(wildcards.dataset),
        **gene_tables(wildcards.dataset),
    }


def paper_species(wildcards):
    return dataset_of(wildcards).species


def paper_variants():
    return {"schedules": PAPER.schedules.plain(), "sharing": PAPER.sharing.plain()}


def paper_conditions(wildcards):
    return PAPER.conditions.get(wildcards.dataset, [])


def paper_chunks(study):
    """There are none if one would hold all: the job that summarises a study then also fits it."""
    batches = chunks(PAPER.configurations, PAPER.chunk_size)
    return [f"{PAPER_SYSTEM}/chunks/{study}_{chunk}.tsv" for chunk in batches if len(batches) > 1]


def dataset_checks(dataset):
    return f"{RESULTS}/{dataset}/checks.tsv"


def paper_gene_sets(wildcards):
    return PAPER.enrichment.gene_sets or source_file("go_bp")


def paper_tables():
    """Each table that the claims are judged on, with where it came from."""
    tables = {
        f"{PAPER_RESULTS}/{stem}.tsv": {
            "table": table,
            "data": "simulated toy network",
            "figure": f"{PAPER_FOLDER}/{stem}.png",
        }
        for table, stem in TOY_TABLES.items()
    }
    for dataset, priors in PAPER_PRIORS.items():
        for prior in priors:
            source = CONFIG.priors[prior].source
            origin = {
                "data": dataset,
                "checks": dataset_checks(dataset),
                "prior": prior,
                "original": source == "tfacts" and CONFIG.datasets[dataset].geo == "GSE13009",
                "accession": CONFIG.datasets[dataset].geo or "",
            }
            for table, stem in (EVERY_PRIOR | (FIRST_PRIOR if prior == priors[0] else {})).items():
                path = f"{PAPER_FOLDER}/{dataset}/{prior}/{stem}"
                shown = f"{path}.tsv" if stem.startswith("table") else f"{path}.png"
                tables[f"{RESULTS}/{path}.tsv"] = {"table": table, "figure": shown} | origin
            if source in ("tfacts", "htridb"):
                tables[prior_file(prior)] = {"table": source, "data": prior}
    return tables
