# The inputs of the jobs that follow a fit of single cells.


def dataset_settings(wildcards):
    return dataset_of(wildcards).plain()


def scoring_files(wildcards):
    files = fit_results(wildcards.dataset, wildcards.prior, wildcards.method)
    return value_files(wildcards) | {"average": files["average_cell"], "model": files["model"]}


def parts_of_cells(wildcards):
    """The outputs of the jobs that share a dataset's cells. One job needs no parts."""
    jobs = dataset_of(wildcards).cells.jobs
    folder = f"{RESULTS}/{wildcards.dataset}/{wildcards.prior}/{wildcards.method}/parts"
    return [f"{folder}/{part + 1}-of-{jobs}.f32" for part in range(jobs) if jobs > 1]


def cells_memory(wildcards, input):
    """One .h5ad file or .zarr folder is read in chunks. Other formats are unpacked whole."""
    in_chunks = Path(str(dataset_of(wildcards).table)).suffix.lower() in (".h5ad", ".zarr")
    return memory(2500, 0.2 if in_chunks else 10)(wildcards, input)
