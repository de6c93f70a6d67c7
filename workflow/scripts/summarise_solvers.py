import pandas as pd

from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.solver_study import plot_recovery, plot_times
from nca_core.plots.style import save_figure
from nca_core.studies.solver_study import summarise

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    scores = pd.concat(map(read_records, files.scores), ignore_index=True)
    write_table(scores, output.scores)
    recovery = summarise(scores, snakemake.params.seed)
    save_figure(plot_recovery(recovery), recovery, output.recovery[0])
    times = summarise(pd.concat(map(read_records, files.times)), snakemake.params.seed)
    save_figure(plot_times(times), times, output.times[0])
