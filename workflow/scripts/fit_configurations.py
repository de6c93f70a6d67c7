from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import read_systems
from nca_core.studies.isnca_paper.experiments import run_study

with job(snakemake):
    params = snakemake.params
    systems, _ = read_systems(snakemake.input, params)
    draw = (params.regulators, params.seed, params.indices, params.full_rounds)
    for study, settings in params.studies.items():
        write_table(run_study(study, settings, systems, *draw), snakemake.output[study])
