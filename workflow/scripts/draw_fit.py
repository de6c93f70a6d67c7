from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.activities import fit_figures
from nca_core.plots.findings import is_simulated, marked, read_findings
from nca_core.plots.style import save_figure

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    title = marked(params.title, is_simulated(files["dataset_checks"]))
    found, history = read_findings(files), read_records(files["history"])
    for name, figure, table in fit_figures(found, history, params.highlight, title):
        save_figure(figure, table, snakemake.output[name][0])
