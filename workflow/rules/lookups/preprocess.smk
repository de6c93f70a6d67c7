# The files that a dataset is made from.

from nca_core.config.datasets import is_accession


def dataset_of(wildcards):
    return CONFIG.datasets[wildcards.dataset]


def dataset_title(name):
    """A dataset's name for figures, which always says so if the data are simulated."""
    unsaid = CONFIG.datasets[name].simulated and "simulated" not in name.casefold()
    return f"{name} (simulated)" if unsaid else name


def matrix_file(dataset):
    """The series matrix of a dataset with `geo`."""
    return series_file(dataset.geo, dataset.platform) if is_accession(dataset.geo) else dataset.geo


def by_accession_alone(dataset):
    return dataset.geo and is_accession(dataset.geo) and not dataset.table


def expression_file(wildcards):
    dataset = dataset_of(wildcards)
    if dataset.simulated:
        return f"{RESULTS}/{wildcards.dataset}/simulated/series_matrix.txt.gz"
    if dataset.table and not Path(dataset.table).exists():
        return f"resources/{dataset.geo}/{dataset.table}"
    return dataset.table or matrix_file(dataset)


def annotation_files(wildcards):
    """The table of probes' symbols, in a list that is empty if the rows are already genes."""
    dataset = dataset_of(wildcards)
    if dataset.collapse == "none":
        return []
    if dataset.simulated:
        return [f"{RESULTS}/{wildcards.dataset}/simulated/platform.annot.gz"]
    if by_accession_alone(dataset) and not dataset.annotation:
        if dataset.platform not in CONFIG.sources:
            return [series_companion("platform", dataset.geo, dataset.platform)]
    # Beside `geo` and `table`, a platform only says which matrix describes the samples.
    named = dataset.annotation or (not (dataset.geo and dataset.table) and dataset.platform)
    return [platform_file(named) if is_accession(named) else named] if named else []


def dataset_files(wildcards):
    dataset = dataset_of(wildcards)
    files = {
        "expression": expression_file(wildcards),
        "annotation": annotation_files(wildcards),
        "sheet": dataset.sheet_file or [],
        **naming_files(wildcards.dataset),
    }
    if by_accession_alone(dataset):
        files["counts"] = [series_companion("counts", dataset.geo, dataset.platform)]
    elif dataset.geo and dataset.table:
        files["series"] = [matrix_file(dataset)]
    return files


def fits_of(dataset):
    """The prior and the method label of each of a dataset's fits."""
    return [fit[1:] for fit in CONFIG.fits() if fit[0] == dataset]


def fitted_activities(wildcards):
    folder = f"{RESULTS}/{wildcards.dataset}"
    return [f"{folder}/{'/'.join(fit)}/activities.tsv" for fit in fits_of(wildcards.dataset)]
