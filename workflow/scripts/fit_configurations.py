from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import read_systems
from nca_core.studies.isnca_paper.experiments import run_study

with job(snakemake):
    params, study = snakemake.params, snakemake.wildcards.study
    systems, _ = read_systems(snakemake.input, params.conditions)
    draw = (params.regulators, params.seed, params.indices)
    rows = run_study(study, params.settings, systems, *draw, params.full_rounds)
    write_table(rows, snakemake.output[0])
