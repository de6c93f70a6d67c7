from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    downloader = Downloader(snakemake.params.mirror)
    downloader.platform(snakemake.wildcards.platform, snakemake.output[0], snakemake.params.listed)
