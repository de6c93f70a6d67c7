from nca_core.expression.comparisons import require_matches
from nca_core.io.results import read_samples
from nca_core.pipeline.job import job

with job(snakemake):
    require_matches(list(map(read_samples, snakemake.input)), snakemake.params.contrasts)
