from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    series, file = snakemake.wildcards.series, snakemake.wildcards.file
    Downloader(snakemake.params.mirror).supplement(series, file, snakemake.output[0])
