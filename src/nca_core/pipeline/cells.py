"""The jobs of a dataset of single cells: its sums, each cell's activities, and their figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import named
from nca_core.activity.cell_activities import as_fitted, cell_activities, write_activities
from nca_core.activity.cells import type_markers
from nca_core.activity.measured import as_measured
from nca_core.activity.saved import load_model
from nca_core.checks import checks_table
from nca_core.config.datasets import Dataset
from nca_core.errors import naming
from nca_core.expression import pseudobulk
from nca_core.expression.counts import average_cell
from nca_core.expression.design_options import SamplePatterns
from nca_core.expression.steps import Steps
from nca_core.genes.tables import reading
from nca_core.io.h5ad import CHUNK_CELLS, Cells, open_cells
from nca_core.io.output import whole_file
from nca_core.io.results import read_numbers, read_records
from nca_core.network.prior import as_prior
from nca_core.pipeline.dataset import Tables, tables_of_design
from nca_core.pipeline.gene_names import name_genes, translated_species
from nca_core.pipeline.sheets import read_sheet
from nca_core.pipeline.source import Files, Source, annotation_of


def prepare_cells(
    settings: Dataset, files: Files, folder: str | Path, filter_required: bool = False
) -> Tables:
    """The tables of `prepare_dataset`, from sums of cells; and sums, levels and average."""
    assert settings.cells
    options, steps = settings.cells, Steps(0)
    with open_cells(files["expression"]) as cells, naming(files["expression"]):
        counts = pseudobulk.require_counts(cells, options.layer)
        factors = design_columns(settings, cells.obs)
        columns = (options.sample, options.type, factors)
        summed = pseudobulk.sum_cells(counts, cells.obs, *columns, options.min_cells, steps)
        average = average_cell(counts, summed.depth)
    source = Source(summed.values, summed.metadata, annotation_of(settings, files, summed.values))
    genes = name_genes(settings, source, files, steps)
    if genes is not None:
        average["gene"] = average["gene"].map(genes).fillna("")
    summed = pseudobulk.by_gene(summed, genes)
    with naming(files["expression"]):
        levels = pseudobulk.sum_levels(summed.values, settings.normalise)
    if settings.has_design:
        labels = summed.metadata
        if settings.adjust is None:
            labels = pseudobulk.with_usual_blocks(summed, factors, steps)
        sheet = read_sheet(settings, Source(pd.DataFrame(columns=labels.index), labels), folder)
        assert sheet is not None
        if sheet["time"].isna().all():  # A gene need not respond in several types.
            once = settings.filter.model_copy(update={"min_times": 1})
            settings = settings.model_copy(update={"filter": once})
        with naming(files["expression"]):
            result = pseudobulk.ratios_by_type(summed, sheet, settings, steps)
            tables = tables_of_design(result, settings, filter_required)
    else:
        ratios = pseudobulk.ratios_between_types(levels, summed.sums, steps)
        tables = dict.fromkeys(("log_ratios", "filtered"), ratios.log_ratios)
        tables["columns"] = ratios.columns
    tables |= {"sums": summed.sums, "levels": levels, "average": average}
    return tables | {"steps": steps.table(), "checks": checks_table(steps.checks)}


def design_columns(settings: Dataset, obs: pd.DataFrame) -> list[str]:
    """The columns of obs that `samples` names. Its other values are patterns."""
    if not isinstance(samples := settings.samples, SamplePatterns):
        return []
    conditions = samples.condition if isinstance(samples.condition, list) else [samples.condition]
    given = [*conditions, samples.time]
    columns = {str(column).casefold(): column for column in obs}
    names = [name for name in given if isinstance(name, str) and name.casefold() in columns]
    return [name if name in obs else columns[name.casefold()] for name in names]


def score_cells(files: Files, settings: Dataset, path: str) -> None:
    """Write activities.h5ad: from the `parts`, if other jobs have made them."""
    model = load_model(files["model"])
    regulators = read_records(files["regulators"], index=True).loc[model.network.regulators]
    with open_cells(files["cells"]) as cells, naming(files["cells"]), whole_file(path) as scratch:
        parts = files.get("parts")
        chunks = _read_parts(parts, len(regulators)) if parts else _scored(cells, files, settings)
        write_activities(scratch, chunks, cells, regulators)


def score_part(files: Files, settings: Dataset, part: int, parts: int, path: str) -> None:
    """Write the bare activities of a share of the cells, counted from 1."""
    with open_cells(files["cells"]) as cells, naming(files["cells"]), whole_file(path) as scratch:
        span = (len(cells.obs) * at // parts for at in (part - 1, part))
        with scratch.open("wb") as file:
            for chunk in _scored(cells, files, settings, *span):
                chunk.tofile(file)


def _scored(cells: Cells, files: Files, settings: Dataset, *span: int) -> Iterator[np.ndarray]:
    assert settings.cells
    measured = as_measured(read_numbers(files["log_ratios"]))
    with reading(files):
        prior = as_prior(read_records(files["network"]))
        translation = named(measured, prior, _species(settings, files)).translation
    average = as_fitted(read_records(files["average"]), translation)
    counts = pseudobulk.require_counts(cells, settings.cells.layer)
    return cell_activities(load_model(files["model"]), counts, average, *span)


def find_markers(files: Files, settings: Dataset, arguments: dict[str, Any]) -> pd.DataFrame:
    levels, sums = read_numbers(files["levels"]), read_records(files["sums"])
    network = read_records(files["network"])
    with reading(files), naming(files["levels"], files["network"]):
        return type_markers(levels, sums, network, species=_species(settings, files), **arguments)


def _species(settings: Dataset, files: Files) -> str | None:
    return settings.species or translated_species(files["dataset_checks"])


def _read_parts(paths: Sequence[str], n_regulators: int) -> Iterator[np.ndarray]:
    for path in paths:
        with Path(path).open("rb") as file:
            while len(values := np.fromfile(file, np.float32, CHUNK_CELLS * n_regulators)):
                yield values.reshape(-1, n_regulators)
