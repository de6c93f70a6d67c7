"""Fitted strengths, which can be applied to new samples."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.activity.alignment import dense_rows, named
from nca_core.activity.estimates import Estimates, labelled
from nca_core.activity.measured import as_measured
from nca_core.arrays import Ints
from nca_core.genes.translation import Annotation
from nca_core.network.prior import Prior
from nca_core.solvers.solution import Projection

logger = logging.getLogger(__name__)

BLOCK_VALUES = 20_000_000
"""New samples are laid out on the model's genes this many values at a time."""


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    network: Prior
    parameters: Projection

    def apply(
        self,
        expression: Any,
        layer: str | None = None,
        *,
        ratios: bool = False,
        species: str | None = None,
        id_type: str | None = None,
        annotation: Annotation | None = None,
    ) -> Estimates:
        """The activities of new samples under these strengths. Absent genes count as missing.

        `ratios` accepts values that do not look like log ratios. Ids are translated as in `fit`.
        """
        measured = as_measured(expression, layer, "anything" if ratios else "ratios")
        measured = named(measured, self.network, species, id_type, annotation)
        rows = measured.target_rows
        for warning in measured.warnings:
            logger.warning("%s", warning)
        values = measured.values.tocsc() if sparse.issparse(measured.values) else measured.values
        step = max(BLOCK_VALUES // len(rows), 1)
        starts = range(0, len(measured.samples), step)
        blocks = [self._project(values[:, at : at + step], rows) for at in starts]
        joined = [None if m[0] is None else np.hstack(m) for m in zip(*blocks, strict=True)]
        tables = labelled(self.network.regulators, measured.samples, *joined)
        return Estimates(*tables, translation=measured.translation)

    def _project(self, block: Any, rows: Ints) -> tuple[Any, ...]:
        if sparse.issparse(block) and rows.min() >= 0:
            return self.parameters.project(self.network.pattern, block[rows])
        values = dense_rows(block, rows)
        values[rows < 0] = np.nan
        return self.parameters.project(self.network.pattern, values)
