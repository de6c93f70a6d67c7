from nca_core.pipeline.fit import fit_dataset
from nca_core.pipeline.job import job

with job(snakemake):
    files, params = dict(snakemake.input.items()), snakemake.params
    fit_dataset(
        files,
        dict(snakemake.output.items()),
        params.arguments,
        params.contrasts,
        params.only_dataset,
        params.seed,
        params.species,
    )
