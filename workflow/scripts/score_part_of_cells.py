from nca_core.pipeline.cells import score_part
from nca_core.pipeline.job import job

with job(snakemake):
    part, parts = int(snakemake.wildcards.part), int(snakemake.wildcards.parts)
    files = dict(snakemake.input.items())
    score_part(files, snakemake.params.layer, part, parts, snakemake.output.part)
