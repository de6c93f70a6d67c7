from nca_core.io.output import write_table
from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network
from nca_core.pipeline.job import job
from nca_core.plots.solver_study import plot_measured
from nca_core.plots.style import save_figure
from nca_core.studies.solver_study_measured import compare_methods

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    expression, network = read_expression(files.expression), read_network(files.network)
    table, times = compare_methods(expression, network, params.methods, params.seed)
    write_table(times, snakemake.output.times)
    save_figure(plot_measured(table, snakemake.wildcards.data), table, snakemake.output.figure[0])
