from nca_core.config.datasets import Dataset
from nca_core.pipeline.cells import score_cells
from nca_core.pipeline.job import job

with job(snakemake):
    files, settings = dict(snakemake.input.items()), Dataset(**snakemake.params.settings)
    score_cells(files, settings, snakemake.output[0])
