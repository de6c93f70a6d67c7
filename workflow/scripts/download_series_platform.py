from nca_core.io.download import Downloader
from nca_core.pipeline.job import job

with job(snakemake):
    params = snakemake.params
    local = dict(zip(params.replaced, snakemake.input.replacements, strict=True))
    downloader = Downloader(params.mirror)
    downloader.platform_of(snakemake.input.series, snakemake.output[0], params.listed, local)
