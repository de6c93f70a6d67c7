from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import dataset_label, fitted, read_systems
from nca_core.plots.isnca_paper import plot_controls, plot_errors
from nca_core.plots.style import save_figure
from nca_core.studies.isnca_paper.pruning import prune_configurations, removal_rates, size_ranges
from nca_core.studies.isnca_paper.tables import controls

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    systems, _ = read_systems(files, params)
    draw = (params.regulators, params.seed, len(params.indices))
    members, sizes = prune_configurations(systems, *draw)
    write_table(members, output.members)
    write_table(size_ranges(sizes), output.ranges)
    write_table(removal_rates(members), output.rates)

    names = (dataset_label(snakemake.wildcards.dataset, files.checks), snakemake.wildcards.prior)
    fits = fitted("fits", systems, params, files.fits)
    errors = controls(fits)
    save_figure(plot_errors(fits, *names), fits, output.errors[0])
    save_figure(plot_controls(errors, *names), errors, output.controls[0])
