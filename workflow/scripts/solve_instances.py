from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.studies.solver_study import run_instances

with job(snakemake):
    scores, times = run_instances(**snakemake.params.study, instances=snakemake.params.instances)
    write_table(scores, snakemake.output.scores)
    write_table(times, snakemake.output.times)
