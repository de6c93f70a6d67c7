# Where a fit's inputs and results are.

from nca_core.solvers.methods import METHODS

FIT = f"{RESULTS}/{{dataset}}/{{prior}}/{{method}}"
FIT_LOG = f"{LOGS}/{{dataset}}/{{prior}}/{{method}}"
FIT_NAMES = {
    "dataset": one_of(CONFIG.datasets),
    "prior": one_of(CONFIG.priors),
    "method": one_of(CONFIG.methods),
}
ANCHORED = [label for label, entry in CONFIG.methods.items() if METHODS[entry.method].has_intervals]
CLASSICAL = [label for label in CONFIG.methods if label not in ANCHORED]


def expression_table(dataset, filtered):
    return f"{RESULTS}/{dataset}/{'filtered' if filtered else 'log_ratios'}.tsv"


def fitted_expression(wildcards):
    dataset = wildcards.dataset
    return expression_table(dataset, CONFIG.is_filtered(dataset, wildcards.method))


def classical_expression(wildcards):
    """The genes that the dataset's classical methods get."""
    dataset = wildcards.dataset
    return expression_table(dataset, any(CONFIG.is_filtered(dataset, m) for m in CLASSICAL))


def fit_arguments(wildcards):
    return CONFIG.methods[wildcards.method].arguments(CONFIG.seed)


def fit_files(*extra):
    tables = ("activities", "scores", "strengths", "regulators", "edges", "drivers", "history")
    files = {name: f"{FIT}/{name}.tsv" for name in (*tables, "summary", *extra)}
    return files | {"model": f"{FIT}/model.npz", "provenance": f"{FIT}/provenance.json"}


def fit_title(dataset, prior, method):
    return f"{dataset_title(dataset)}, prior {prior}, {method}"


def optional_fit_tables(wildcards):
    tables = {"uncertainty": "uncertainty.tsv"} if wildcards.method in ANCHORED else {}
    return {name: f"{FIT}/{file}".format(**wildcards) for name, file in tables.items()}
