from nca_core.config.priors import PriorSource
from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.prior import tidy_prior

with job(snakemake):
    tables = tidy_prior(PriorSource(**snakemake.params.settings), dict(snakemake.input.items()))
    for name, path in snakemake.output.items():
        write_table(tables[name], path)
