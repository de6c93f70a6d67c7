from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    Downloader(snakemake.params.mirror).source(snakemake.params.row, snakemake.output[0])
