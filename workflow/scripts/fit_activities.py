from nca_core.pipeline.fit import fit_dataset
from nca_core.pipeline.job import job

with job(snakemake):
    inputs, outputs = dict(snakemake.input.items()), dict(snakemake.output.items())
    params = snakemake.params
    fit_dataset(inputs, outputs, params.arguments, params.contrasts, params.only_dataset)
