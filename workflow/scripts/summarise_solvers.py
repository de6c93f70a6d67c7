import pandas as pd

from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.solver_study import plot_recovery, plot_times
from nca_core.plots.style import save_figure
from nca_core.studies.solver_study import run_instances, summarise

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    if params.instances:
        scores, times = run_instances(**params.study, instances=params.instances)
    else:
        scores = pd.concat(map(read_records, files.scores), ignore_index=True)
        times = pd.concat(map(read_records, files.times))
    write_table(scores, output.scores)
    recovery, times = (summarise(table, params.study["seed"]) for table in (scores, times))
    save_figure(plot_recovery(recovery), recovery, output.recovery[0])
    save_figure(plot_times(times), times, output.times[0])
