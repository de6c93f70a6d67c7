from nca_core.activity.cells import type_markers
from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.pipeline.job import job

with job(snakemake):
    files = snakemake.input
    tables = read_numbers(files.levels), read_records(files.sums), read_records(files.network)
    with naming(files.levels, files.network):
        write_table(type_markers(*tables, **snakemake.params.arguments), snakemake.output[0])
