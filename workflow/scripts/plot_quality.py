from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.quality import plot_changes, plot_components, plot_distributions, plot_ma
from nca_core.plots.style import save_figure

with job(snakemake):
    plots = (plot_distributions, plot_ma, plot_components, plot_changes)
    pngs = [path for path in snakemake.output if path.endswith(".png")]
    for plot, source, png in zip(plots, snakemake.input, pngs, strict=True):
        table = read_records(source)
        save_figure(plot(table, snakemake.params.title), table, png)
