from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.isnca_paper import plot_schedules, plot_sharing
from nca_core.plots.style import save_figure
from nca_core.studies.isnca_paper.tables import joined

with job(snakemake):
    for study, plot in (("schedules", plot_schedules), ("sharing", plot_sharing)):
        table = joined(read_records(path) for path in snakemake.input[study])
        figure = plot(table, snakemake.params.title, snakemake.wildcards.prior)
        save_figure(figure, table, snakemake.output[study][0])
