from nca_core.io.output import read_result, write_table
from nca_core.pipeline.job import job
from nca_core.studies.simulated_series import recovery_table

with job(snakemake):
    paths = zip(snakemake.params.fits, snakemake.input.fitted, strict=True)
    fits = {(prior, method): read_result(path, index=True) for (prior, method), path in paths}
    planted = read_result(snakemake.input.planted, index=True)
    write_table(recovery_table(planted, fits), snakemake.output[0])
