from pathlib import Path

from nca_core.activity.fit import fit
from nca_core.errors import naming
from nca_core.io.fit_folder import write_fit
from nca_core.io.output import read_result
from nca_core.pipeline.job import job
from nca_core.progress import progress
from nca_core.provenance import provenance

with job(snakemake):
    expression = read_result(snakemake.input.expression, index=True)
    network = read_result(snakemake.input.network, text=("source", "target"))
    arguments, folder = snakemake.params.arguments, Path(snakemake.output.activities).parent
    with naming(*snakemake.input), progress(str(folder)) as step:
        result = fit(expression, network, progress=step, **arguments)
    write_fit(result, folder, provenance(arguments, snakemake.input))
