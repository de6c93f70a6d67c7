from nca_core.io.output import write_table
from nca_core.io.results import read_numbers
from nca_core.pipeline.job import job
from nca_core.studies.simulated_series import recovery_table

with job(snakemake):
    paths = zip(snakemake.params.fits, snakemake.input.fitted, strict=True)
    fits = {(prior, method): read_numbers(path) for (prior, method), path in paths}
    planted = read_numbers(snakemake.input.planted)
    write_table(recovery_table(planted, fits), snakemake.output[0])
