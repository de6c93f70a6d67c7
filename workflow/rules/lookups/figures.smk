# The tables that the figures and the report are drawn from.


def study_tables(dataset):
    """A dataset's small tables, by the names that `Study.tables` gives them."""
    files = {name: f"{name}.tsv" for name in ("columns", "steps", "checks")}
    if dataset in WITH_DESIGN:
        files["samples"] = "samples.tsv"
        files |= {name: f"quality/tables/{stem}.tsv" for name, stem in QUALITY_FILES.items()}
    if CONFIG.datasets[dataset].cells:
        files["sums"] = "cells/sums.tsv"
    return {name: f"{RESULTS}/{dataset}/{file}" for name, file in files.items()}


def tables_of_fit(wildcards):
    return fit_results(wildcards.dataset, wildcards.prior, wildcards.method)
