from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.io.tables import read_expression, read_table
from nca_core.network.sources import read_network
from nca_core.pipeline.job import job
from nca_core.studies.calibration import shuffled_positives
from nca_core.studies.perturbations import TRUTH_COLUMNS, make_benchmark, score_methods

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    expression, network = read_expression(files.expression), read_network(files.network)
    perturbations = read_table(files.perturbations, columns=TRUTH_COLUMNS)
    with naming(*files):
        benchmark = make_benchmark(expression, network, perturbations, params.least_targets)
    others = dict(zip(params.other_priors, map(read_records, files.other_priors), strict=True))
    percentiles = score_methods(
        benchmark, params.methods, params.decoupler, params.samples_per_fit, others
    )
    shuffled = shuffled_positives(benchmark.expression, benchmark.network, params.seed)
    write_table(percentiles, snakemake.output.percentiles)
    write_table(shuffled, snakemake.output.shuffled)
