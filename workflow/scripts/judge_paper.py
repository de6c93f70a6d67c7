from nca_core.pipeline.job import job
from nca_core.pipeline.paper import write_claims

with job(snakemake):
    write_claims(snakemake.params.tables, snakemake.output[0])
