from nca_core.activity.replicates import compare_conditions
from nca_core.errors import naming
from nca_core.io.output import read_result, write_table
from nca_core.pipeline.job import job

with job(snakemake), naming(*snakemake.input):
    files, params = snakemake.input, snakemake.params
    contrasts = compare_conditions(
        read_result(files.replicates, index=True),
        read_result(files.samples, text=("sample", "condition", "group", "reference")),
        read_result(files.network, text=("source", "target")),
        params.contrasts,
        params.only_dataset,
        **params.arguments,
    )
    write_table(contrasts, snakemake.output[0])
