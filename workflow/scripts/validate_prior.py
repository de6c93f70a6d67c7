from nca_core.activity.validation import validate_prior
from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.pipeline.job import job

with job(snakemake), naming(*snakemake.input):
    validation = validate_prior(
        read_numbers(snakemake.input.expression),
        read_records(snakemake.input.network),
        seed=snakemake.params.seed,
    )
    write_table(validation.table(), snakemake.output[0])
