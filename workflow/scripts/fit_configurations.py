from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import fitted, read_systems

with job(snakemake):
    params = snakemake.params
    systems, _ = read_systems(snakemake.input, params)
    for study in params.studies:
        write_table(fitted(study, systems, params), snakemake.output[study])
