from nca_core.io.download import Downloader
from nca_core.io.networks import read_edges
from nca_core.io.unpack import read_bytes
from nca_core.pipeline.job import job

with job(snakemake):
    row = snakemake.params.row
    unpinned = not row["sha256"] or row["other_file"]
    check = read_edges if row["kind"] == "network" and unpinned else read_bytes
    Downloader(snakemake.params.mirror).source(row, snakemake.output[0], check)
