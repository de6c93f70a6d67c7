from nca_core.activity.replicates import compare_conditions
from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records, read_samples
from nca_core.pipeline.job import job

with job(snakemake), naming(*snakemake.input):
    files, params = snakemake.input, snakemake.params
    contrasts = compare_conditions(
        read_numbers(files.replicates),
        read_samples(files.samples),
        read_records(files.network),
        params.contrasts,
        params.only_dataset,
        **params.arguments,
    )
    write_table(contrasts, snakemake.output[0])
