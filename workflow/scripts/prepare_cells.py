from nca_core.config.datasets import Dataset
from nca_core.io.output import write_table
from nca_core.pipeline.cells import prepare_cells
from nca_core.pipeline.job import job

with job(snakemake):
    params, files = snakemake.params, dict(snakemake.input.items())
    settings = Dataset(**params.settings)
    tables = prepare_cells(settings, files, params.folder, params.filter_required)
    for name, path in snakemake.output.items():
        write_table(tables[name], path)
