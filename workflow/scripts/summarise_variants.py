from nca_core.io.gene_sets import read_gene_sets
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import dataset_label, fitted, read_systems
from nca_core.plots.isnca_paper import plot_schedules, plot_sharing
from nca_core.plots.style import save_figure
from nca_core.studies.isnca_paper.enrichment import enrich_removed

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    systems, measured = read_systems(files, params)
    rates, sets = read_records(files.rates), read_gene_sets(files.gene_sets)
    table = enrich_removed(systems, rates, measured, sets, params.percent_removed, params.min_size)
    write_table(table, output.enrichment)

    names = (dataset_label(snakemake.wildcards.dataset, files.checks), snakemake.wildcards.prior)
    for study, plot in (("schedules", plot_schedules), ("sharing", plot_sharing)):
        table = fitted(study, systems, params, files[study])
        save_figure(plot(table, *names), table, output[study][0])
