"""The jobs that give each cell its activities."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from nca_core.activity.cell_activities import cell_activities, write_activities
from nca_core.activity.saved import load_model
from nca_core.config.datasets import Dataset
from nca_core.io.cells import open_cells
from nca_core.io.h5ad import CHUNK_CELLS, Cells
from nca_core.io.output import whole_file
from nca_core.io.results import read_records
from nca_core.pipeline.dataset import Files


def score_cells(files: Files, settings: Dataset, path: str) -> None:
    """Write activities.h5ad: from the `parts`, if other jobs have made them."""
    regulators = read_records(files["regulators"], index=True).query("fitted")
    with _opened(files, settings) as cells, whole_file(path) as scratch:
        parts = files.get("parts")
        chunks = _read_parts(parts, len(regulators)) if parts else _scored(cells, files)
        write_activities(scratch, chunks, cells, regulators)


def score_part(files: Files, settings: Dataset, part: int, parts: int, path: str) -> None:
    """Write the bare activities of a share of the cells, counted from 1."""
    with _opened(files, settings) as cells, whole_file(path) as scratch:
        span = (len(cells.obs) * at // parts for at in (part - 1, part))
        with scratch.open("wb") as file:
            for chunk in _scored(cells, files, *span):
                chunk.tofile(file)


def _opened(files: Files, settings: Dataset) -> AbstractContextManager[Cells]:
    assert settings.cells
    return open_cells(settings.files or files["expression"], settings.cells.labels)


def _scored(cells: Cells, files: Files, *span: int) -> Iterator[np.ndarray]:
    average = read_records(files["average"]).astype({"layer": str})
    return cell_activities(load_model(files["model"]), cells, average, *span)


def _read_parts(paths: Sequence[str], n_regulators: int) -> Iterator[np.ndarray]:
    for path in paths:
        with Path(path).open("rb") as file:
            while len(values := np.fromfile(file, np.float32, CHUNK_CELLS * n_regulators)):
                yield values.reshape(-1, n_regulators)
