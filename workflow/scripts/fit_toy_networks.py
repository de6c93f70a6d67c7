from nca_core.pipeline.job import job
from nca_core.pipeline.paper import write_claims
from nca_core.plots.isnca_paper import plot_accuracy, plot_toy
from nca_core.plots.style import save_figure
from nca_core.studies.isnca_paper.toy import run_toys

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    first, second, accuracy = run_toys(params.seed, params.instances, params.full_rounds)
    save_figure(plot_toy(first, 2), first, output.figure2[0])
    save_figure(plot_toy(second, 3), second, output.figure3[0])
    save_figure(plot_accuracy(accuracy), accuracy, output.accuracy[0])
    for path in output.claims:
        write_claims(params.tables, path)
