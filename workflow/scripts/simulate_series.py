from nca_core.expression.options import Simulation
from nca_core.pipeline.job import job
from nca_core.studies.simulated_series import simulate_series

with job(snakemake):
    series = simulate_series(Simulation(**snakemake.params.settings), snakemake.params.seed)
    series.write_series(snakemake.output.series)
    series.write_platform(snakemake.output.platform)
    series.write_truth(snakemake.output.network, snakemake.output.activities)
