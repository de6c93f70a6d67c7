from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    accession, _, platform = snakemake.wildcards.series.partition("-")
    Downloader(snakemake.params.mirror).series(accession, platform or None, snakemake.output[0])
