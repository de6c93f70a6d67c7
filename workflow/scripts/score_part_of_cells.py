from nca_core.config.datasets import Dataset
from nca_core.pipeline.cells import score_part
from nca_core.pipeline.job import job

with job(snakemake):
    files, settings = dict(snakemake.input.items()), Dataset(**snakemake.params.settings)
    part, parts = int(snakemake.wildcards.part), int(snakemake.wildcards.parts)
    score_part(files, settings, part, parts, snakemake.output.part)
