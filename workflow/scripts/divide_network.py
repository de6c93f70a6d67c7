from nca_core.activity.alignment import align
from nca_core.activity.measured import as_measured
from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.network.check import division_table
from nca_core.network.prior import as_prior
from nca_core.pipeline.job import job

with job(snakemake):
    expression = read_numbers(snakemake.input.expression)
    network = read_records(snakemake.input.network)
    with naming(*snakemake.input):
        aligned = align(as_measured(expression), as_prior(network), all_genes=False)
    write_table(division_table(aligned.modelled, len(aligned.samples)), snakemake.output[0])
