from nca_core.config.datasets import Dataset
from nca_core.expression.preprocess import preprocess
from nca_core.expression.quality import distributions, ma_points, sample_components
from nca_core.io.output import write_table
from nca_core.pipeline.dataset import read_annotation, read_dataset
from nca_core.pipeline.job import job

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    settings = Dataset(**snakemake.params.settings)
    values, design = read_dataset(settings, files.expression, snakemake.params.folder)
    result = preprocess(values, design, read_annotation(settings, files.annotation), settings)

    write_table(result.log_ratios.round(6), output.log_ratios)
    write_table(result.columns, output.columns)
    write_table(result.replicates.round(6), output.replicates)
    write_table(result.design, output.samples)
    write_table(result.steps.table(), output.steps)
    write_table(distributions(result.before, result.after), output.distributions)
    write_table(ma_points(result.before, result.after), output.ma)
    write_table(sample_components(result.after, result.design), output.components)
