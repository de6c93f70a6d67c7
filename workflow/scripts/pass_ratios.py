from nca_core.config.datasets import Dataset
from nca_core.expression.preprocess import pass_ratios
from nca_core.io.output import write_table
from nca_core.pipeline.dataset import read_annotation, read_dataset
from nca_core.pipeline.job import job

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    settings = Dataset(**snakemake.params.settings)
    values, sheet = read_dataset(settings, files.expression, snakemake.params.folder)
    result = pass_ratios(values, sheet, read_annotation(settings, files.annotation), settings)

    write_table(result.log_ratios, output.log_ratios)
    write_table(result.log_ratios, output.filtered)
    write_table(result.columns, output.columns)
    write_table(result.steps.table(), output.steps)
