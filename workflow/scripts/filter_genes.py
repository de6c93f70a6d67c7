from nca_core.config.datasets import GeneFilter
from nca_core.expression.differential import count_changes, select_genes
from nca_core.expression.steps import Steps
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records, read_samples
from nca_core.pipeline.job import job

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    design = read_samples(files.samples)
    selection = select_genes(
        read_numbers(files.replicates),
        design,
        GeneFilter(**snakemake.params.settings),
        snakemake.params.required,
    )
    filtered = read_numbers(files.log_ratios)[selection.passes.any(axis=1)]
    steps = Steps.resume(read_records(files.steps))
    steps.record("gene filter (filtered.tsv only)", selection.rule, len(filtered))

    write_table(filtered, output.filtered)
    write_table(selection.passes, output.passes)
    write_table(selection.p_values, output.p_values)
    write_table(count_changes(selection.changed, design), output.changes)
    write_table(steps.table(), output.steps)
