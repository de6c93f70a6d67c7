from nca_core.io.download import Downloader
from nca_core.io.networks import read_network
from nca_core.io.unpack import read_bytes
from nca_core.pipeline.job import job

with job(snakemake):
    row = snakemake.params.row
    check = read_network if row["kind"] == "network" and not row["sha256"] else read_bytes
    Downloader(snakemake.params.mirror).source(row, snakemake.output[0], check)
