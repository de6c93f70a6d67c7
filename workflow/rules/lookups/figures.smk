# The files that a fit's figures are drawn from, and to.


def fit_figures(dataset, prior, method):
    files = [str(file) for each in FIT_FIGURE_FILES.values() for file in each]
    return expand(files, dataset=dataset, prior=prior, method=method)


def shown_tables(dataset, prior, method):
    """The tables of a fit and of its dataset that the figures and the report read."""
    own = ["columns", "samples"] if dataset in WITH_DESIGN else ["columns"]
    files = {name: f"{RESULTS}/{dataset}/{name}.tsv" for name in own}
    return fit_results(dataset, prior, method) | files
