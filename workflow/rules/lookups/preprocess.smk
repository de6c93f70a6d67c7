# The files that a dataset is made from.

from nca_core.config.datasets import is_accession


def dataset_of(wildcards):
    return CONFIG.datasets[wildcards.dataset]


def dataset_title(name):
    """A dataset's name for figures, which always says so if the data are simulated."""
    unsaid = CONFIG.datasets[name].simulated and "simulated" not in name.casefold()
    return f"{name} (simulated)" if unsaid else name


def expression_file(wildcards):
    dataset = dataset_of(wildcards)
    if dataset.simulated:
        return f"{RESULTS}/{wildcards.dataset}/simulated/series_matrix.txt.gz"
    if dataset.geo and is_accession(dataset.geo) and not dataset.table:
        return series_file(dataset.geo, dataset.platform)
    return dataset.table or dataset.geo


def annotation_files(wildcards):
    """The table of probes' symbols, in a list that is empty if the rows are already genes."""
    dataset = dataset_of(wildcards)
    if dataset.collapse == "none":
        return []
    if dataset.simulated:
        return [f"{RESULTS}/{wildcards.dataset}/simulated/platform.annot.gz"]
    if named := dataset.annotation or dataset.platform:
        return [platform_file(named) if is_accession(named) else named]
    return [series_platform_file(dataset.geo)] if dataset.geo and not dataset.table else []


def dataset_files(wildcards):
    return {
        "expression": expression_file(wildcards),
        "annotation": annotation_files(wildcards),
        "sheet": dataset_of(wildcards).sheet_file or [],
    }


def fits_of(dataset):
    """The prior and the method label of each of a dataset's fits."""
    return [fit[1:] for fit in CONFIG.fits() if fit[0] == dataset]


def filter_is_used(wildcards):
    name = wildcards.dataset
    return any(CONFIG.is_filtered(name, method) for _, method in fits_of(name))


def fitted_activities(wildcards):
    folder = f"{RESULTS}/{wildcards.dataset}"
    return [f"{folder}/{'/'.join(fit)}/activities.tsv" for fit in fits_of(wildcards.dataset)]
