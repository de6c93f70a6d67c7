from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.perturbations import plot_percentiles
from nca_core.plots.style import save_figure
from nca_core.studies.perturbations import summarise

with job(snakemake):
    tables = [read_records(path) for path in snakemake.input]
    summary = summarise(
        dict(zip(snakemake.params.sets, tables, strict=True)), snakemake.params.seed
    )
    save_figure(plot_percentiles(summary), summary, snakemake.output[0])
