from nca_core.pipeline.fit import check_contrasts
from nca_core.pipeline.job import job

with job(snakemake):
    check_contrasts(snakemake.input, snakemake.params.contrasts)
