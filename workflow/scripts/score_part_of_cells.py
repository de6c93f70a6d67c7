from nca_core.pipeline.cells import score_part
from nca_core.pipeline.job import job

with job(snakemake):
    part, parts = int(snakemake.wildcards.part), int(snakemake.wildcards.parts)
    score_part(dict(snakemake.input.items()), part, parts, snakemake.output.part)
