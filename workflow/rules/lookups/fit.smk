# Where a fit's inputs and results are.

from collections import Counter, defaultdict

from nca_core.solvers.methods import METHODS

FIT = f"{RESULTS}/{{dataset}}/{{prior}}/{{method}}"
FIT_LOG = f"{LOGS}/{{dataset}}/{{prior}}/{{method}}"
FIT_NAMES = {
    "dataset": one_of(CONFIG.datasets),
    "prior": one_of(CONFIG.priors),
    "method": one_of(CONFIG.methods),
}
FITS = dict.fromkeys(CONFIG.fits())
DESIGNED = list(dict.fromkeys(dataset for dataset, _, _ in CONFIG.contrast_fits()))
CONTRASTS_CHECKED = f"{LOGS}/contrasts.checked"
ANCHORED = [label for label, entry in CONFIG.methods.items() if METHODS[entry.method].has_intervals]
CLASSICAL = [label for label in CONFIG.methods if label not in ANCHORED]


def fit_results(dataset, prior, method):
    """Every file in a fit's folder, by name."""
    tables = ["activities", "scores", "strengths", "regulators", "edges", "drivers", "history"]
    tables += ["summary", "translation", "checks", "overlaps", "leads", "target_changes"]
    tables += ["uncertainty"] * (method in ANCHORED)
    if CONFIG.datasets[dataset].has_design:
        tables += ["contrasts", "replicate_activities", "time_course", "traits"]
    if CONFIG.datasets[dataset].cells:
        tables += ["markers", "marker_changes", "average_cell", "trajectories"]
    files = {name: f"{name}.tsv" for name in tables}
    files |= {"model": "model.npz", "provenance": "provenance.json"}
    return {name: f"{RESULTS}/{dataset}/{prior}/{method}/{file}" for name, file in files.items()}


def fit_outputs(dataset, prior, method):
    """A job's files. The first fit of its kind also checks the prior on the dataset."""
    files, folder = fit_results(dataset, prior, method), f"{RESULTS}/{dataset}/{prior}"
    kind = ANCHORED if method in ANCHORED else CLASSICAL
    if method == next(label for label in kind if (dataset, prior, label) in FITS):
        if method in ANCHORED:
            files["validation"] = f"{folder}/prior_validation.tsv"
        else:
            files["division"] = f"{folder}/division.tsv"
    return files


def fit_inputs(wildcards):
    dataset, prior = wildcards.pair.split("/")
    files = {"study": f"{RESULTS}/{dataset}/study.zip", "network": prior_file(prior)}
    if dataset in DESIGNED and CONFIG.contrasts and len(DESIGNED) > 1:
        files["checked"] = ancient(CONTRASTS_CHECKED)
    return files | gene_tables(dataset)


def fit_rules():
    """For each method and set of outputs, a name, the method, the outputs and their fits."""
    pairs, names = defaultdict(list), Counter()
    for dataset, prior, method in FITS:
        start = f"{RESULTS}/{dataset}/{prior}/"
        files = tuple(
            (name, f"{RESULTS}/{{pair}}/{path.removeprefix(start)}")
            for name, path in fit_outputs(dataset, prior, method).items()
        )
        pairs[method, files].append(f"{dataset}/{prior}")
    for (method, files), own in pairs.items():
        names[method] += 1
        number = f"-{names[method]}" if names[method] > 1 else ""
        yield f"fit_{method}{number}", method, dict(files), own


def fit_title(dataset, prior, method):
    return f"{dataset_title(dataset)}, prior {prior}, {method}"
