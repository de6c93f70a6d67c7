from nca_core.pipeline.cells import score_cells
from nca_core.pipeline.job import job

with job(snakemake):
    score_cells(dict(snakemake.input.items()), snakemake.output[0])
