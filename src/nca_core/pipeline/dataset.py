"""A dataset's one job: from its files to the tables that the fits and the figures read."""

from pathlib import Path

import pandas as pd

from nca_core.checks import checks_table
from nca_core.config.datasets import Dataset
from nca_core.errors import naming
from nca_core.expression import quality
from nca_core.expression.blocks import check_blocks
from nca_core.expression.differential import count_changes, select_genes
from nca_core.expression.preprocess import Preprocessed, pass_ratios, preprocess
from nca_core.expression.steps import Steps
from nca_core.io.results import read_texts
from nca_core.pipeline.gene_names import name_genes
from nca_core.pipeline.sheets import read_sheet
from nca_core.pipeline.source import Files, Source, read_source

Tables = dict[str, pd.DataFrame]


def prepare_dataset(
    settings: Dataset, files: Files, folder: str | Path, filter_required: bool = False
) -> Tables:
    """The dataset's tables, under the names of the job's outputs."""
    source = read_source(settings, files)
    steps = Steps(len(source.values))
    steps.add("read", f"{source.values.shape[1]} samples")
    if _is_simulated(source):
        steps.check("simulated", "These data are simulated, and say nothing about biology.")
    sheet = read_sheet(settings, source, folder)
    genes = name_genes(settings, source, files, steps)
    with naming(files["expression"]):
        if settings.has_design:
            result = preprocess(
                source.values, sheet, genes, settings, steps, source.metadata, source.from_arrays
            )
            del source  # The largest table of the job.
            tables = tables_of_design(result, settings, filter_required)
        else:
            if "statistic" in source.values.attrs:
                settings = settings.model_copy(update={"ratios": True})
            ratios = pass_ratios(source.values, sheet, genes, settings, steps, source.metadata)
            tables = dict.fromkeys(("log_ratios", "filtered"), ratios.log_ratios)
            tables["columns"] = ratios.columns
    return tables | {"steps": steps.table(), "checks": checks_table(steps.checks)}


def is_simulated(checks_file: str | Path) -> bool:
    """Whether the dataset with this checks.tsv is simulated, whatever it is called."""
    return "simulated" in read_texts(checks_file)["check"].tolist()


def _is_simulated(source: Source) -> bool:
    """Our simulator marks its samples, and names its probes and genes as nothing real is named."""
    marked = "source_name" in source.metadata and source.metadata["source_name"].eq("simulated")
    ids = source.values.index[:100].str.fullmatch(r"SIMG\d+|sim\d+_at")
    return bool(pd.Series(marked).all() or ids.all())


def tables_of_design(result: Preprocessed, settings: Dataset, filter_required: bool) -> Tables:
    design = result.design
    # The filter judges the numbers that are written, so that anyone can repeat it from the files.
    log_ratios, replicates = result.log_ratios.round(6), result.replicates.round(6)
    for name, ok, text in check_blocks(replicates[design["sample"]].to_numpy(), design):
        result.steps.check(name, text, ok)
    selection = select_genes(replicates, design, settings.filter, filter_required)
    filtered = log_ratios[selection.passes.any(axis=1)]
    result.steps.record("gene filter (filtered.tsv only)", selection.rule, len(filtered))
    return {
        "log_ratios": log_ratios,
        "columns": result.columns,
        "filtered": filtered,
        "replicates": replicates,
        "samples": design,
        "passes": selection.passes,
        "p_values": selection.p_values,
        "changes": count_changes(selection.changed, design),
        "distributions": quality.distributions(result.before, result.after),
        "ma": quality.ma_points(result.before, result.after),
        "components": quality.sample_components(result.after, design),
    }
