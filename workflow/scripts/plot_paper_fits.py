from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.isnca_paper import plot_controls, plot_errors
from nca_core.plots.style import save_figure
from nca_core.studies.isnca_paper.tables import controls, joined

with job(snakemake):
    output, names = snakemake.output, (snakemake.params.title, snakemake.wildcards.prior)
    fits = joined(read_records(path) for path in snakemake.input)
    save_figure(plot_errors(fits, *names), fits, output.errors[0])
    errors = controls(fits)
    save_figure(plot_controls(errors, *names), errors, output.controls[0])
