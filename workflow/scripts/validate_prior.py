from nca_core.activity.validation import validate_prior
from nca_core.errors import naming
from nca_core.io.output import read_result, write_table
from nca_core.pipeline.job import job

with job(snakemake), naming(*snakemake.input):
    validation = validate_prior(
        read_result(snakemake.input.expression, index=True),
        read_result(snakemake.input.network, text=("source", "target")),
        seed=snakemake.params.seed,
    )
    write_table(validation.table(), snakemake.output[0])
