from nca_core.config.datasets import GeneFilter
from nca_core.expression.differential import count_changes, select_genes
from nca_core.expression.steps import Steps
from nca_core.io.output import read_result, write_table
from nca_core.pipeline.job import job

with job(snakemake):
    files, output = snakemake.input, snakemake.output
    design = read_result(files.samples, text=("sample", "condition", "group", "reference"))
    selection = select_genes(
        read_result(files.replicates, index=True),
        design,
        GeneFilter(**snakemake.params.settings),
        snakemake.params.required,
    )
    filtered = read_result(files.log_ratios, index=True)[selection.passes.any(axis=1)]
    steps = Steps.resume(read_result(files.steps))
    steps.record("gene filter (filtered.tsv only)", selection.rule, len(filtered))

    write_table(filtered, output.filtered)
    write_table(selection.passes, output.passes)
    write_table(selection.p_values, output.p_values)
    write_table(count_changes(selection.changed, design), output.changes)
    write_table(steps.table(), output.steps)
