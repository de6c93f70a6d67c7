from nca_core.io.gene_sets import read_gene_sets
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import read_systems
from nca_core.studies.isnca_paper.enrichment import enrich_removed

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    systems, measured = read_systems(files, params.conditions)
    rates = read_records(files.rates)
    sets = read_gene_sets(files.gene_sets)
    table = enrich_removed(systems, rates, measured, sets, params.percent_removed, params.min_size)
    write_table(table, snakemake.output[0])
