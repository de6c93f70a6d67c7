from pathlib import Path

from nca_core.activity.fit import fit
from nca_core.activity.folder import write_fit
from nca_core.errors import naming
from nca_core.io.results import read_numbers, read_records
from nca_core.pipeline.job import job
from nca_core.process import progress
from nca_core.provenance import provenance

with job(snakemake):
    expression = read_numbers(snakemake.input.expression)
    network = read_records(snakemake.input.network)
    arguments, folder = snakemake.params.arguments, Path(snakemake.output.activities).parent
    with naming(*snakemake.input), progress(str(folder)) as step:
        result = fit(expression, network, progress=step, **arguments)
    write_fit(result, folder, provenance(arguments, snakemake.input))
