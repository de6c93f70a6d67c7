# The files that a dataset is made from.

from nca_core.config.datasets import is_accession
from nca_core.io.cell_files import cell_files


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
    return dataset.geo and is_accession(dataset.geo) and not dataset.values


def expression_file(wildcards):
    dataset = dataset_of(wildcards)
    if dataset.simulated:
        return f"{RESULTS}/{wildcards.dataset}/simulated/series_matrix.txt.gz"
    if dataset.files:
        return list(dataset.files.values())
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
    named = dataset.annotation or (not (dataset.geo and dataset.values) and dataset.platform)
    return [platform_file(named) if is_accession(named) else named] if named else []


def value_files(wildcards):
    """What holds a dataset's values. A matrix of cells has its barcodes and genes beside it."""
    dataset, expression = dataset_of(wildcards), expression_file(wildcards)
    if not dataset.cells:
        return {"expression": expression}
    paths = expression if dataset.files else [expression]
    beside = [str(file) for path in paths if Path(path).exists() for file in cell_files(path)]
    return {"expression": expression, "beside": beside, "labels": dataset.cells.labels or []}


def transcript_files(dataset):
    """The user's table of transcripts or, if the first file seems to need one, the public one."""
    if dataset.transcripts or dataset.cells or not dataset.files:
        return {"transcripts": dataset.transcripts or []}
    from nca_core.genes.transcripts import sources_needed  # It brings pandas along.

    first = next(iter(dataset.files.values()))
    return {name: source_file(name) for name in sources_needed(first)}


def dataset_files(wildcards):
    dataset = dataset_of(wildcards)
    files = {
        **value_files(wildcards),
        **transcript_files(dataset),
        "annotation": annotation_files(wildcards),
        "sheet": dataset.sheet_file or [],
        **naming_files(wildcards.dataset),
    }
    if by_accession_alone(dataset):
        files["counts"] = [series_companion("counts", dataset.geo, dataset.platform)]
    elif dataset.geo and dataset.values:
        files["series"] = [matrix_file(dataset)]
    return files


def fits_of(dataset):
    """The prior and the method label of each of a dataset's fits."""
    return [fit[1:] for fit in CONFIG.fits() if fit[0] == dataset]


def fitted_activities(wildcards):
    folder = f"{RESULTS}/{wildcards.dataset}"
    return [f"{folder}/{'/'.join(fit)}/activities.tsv" for fit in fits_of(wildcards.dataset)]
