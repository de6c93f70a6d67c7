from nca_core.io.output import write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.paper import read_systems
from nca_core.studies.isnca_paper.pruning import prune_configurations, removal_rates, size_ranges

with job(snakemake):
    params, output = snakemake.params, snakemake.output
    systems, _ = read_systems(snakemake.input, params.conditions)
    members, sizes = prune_configurations(
        systems, params.regulators, params.seed, params.configurations
    )
    write_table(members, output.members)
    write_table(size_ranges(sizes), output.ranges)
    write_table(removal_rates(members), output.rates)
