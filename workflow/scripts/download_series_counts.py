from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    accession = snakemake.wildcards.series.partition("-")[0]
    downloader = Downloader(snakemake.params.mirror)
    downloader.counts_of(snakemake.input.series, accession, snakemake.output[0])
