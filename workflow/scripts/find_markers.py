from nca_core.config.datasets import Dataset
from nca_core.io.output import write_table
from nca_core.pipeline.cells import find_markers
from nca_core.pipeline.job import job

with job(snakemake):
    files, settings = dict(snakemake.input.items()), Dataset(**snakemake.params.settings)
    write_table(find_markers(files, settings, snakemake.params.arguments), snakemake.output[0])
