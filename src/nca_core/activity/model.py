"""Fitted strengths, which can be applied to new samples."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.activity.alignment import dense_rows, named
from nca_core.activity.estimates import Estimates, labelled
from nca_core.activity.fitting import named_in
from nca_core.activity.leads import expression_of, lead_standing
from nca_core.activity.measured import as_measured
from nca_core.activity.single import SampleTest, held
from nca_core.arrays import Floats, Ints
from nca_core.expression.study import Study
from nca_core.genes.translation import Annotation
from nca_core.io.cell_files import holds_cells
from nca_core.io.cells import read_anndata
from nca_core.io.tables import read_expression
from nca_core.network.prior import Prior
from nca_core.solvers.anchored.model import AnchoredModel
from nca_core.solvers.anchored.solve import prior_model
from nca_core.solvers.solution import Projection

logger = logging.getLogger(__name__)

BLOCK_VALUES = 20_000_000
"""New samples are laid out on the model's genes this many values at a time."""


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    network: Prior
    parameters: Projection
    saved_standing: Floats | None = None
    """A saved network lacks the kinds of evidence from which `standing` follows."""

    @cached_property
    def standing(self) -> Floats:
        """For each regulator, how much its evidence counts in the choice of leads."""
        if self.saved_standing is not None:
            return self.saved_standing
        return lead_standing(self.network, self.unlearned.standing)

    @cached_property
    def unlearned(self) -> AnchoredModel:
        """What the prior alone says, on which the test against other genes rests."""
        if isinstance(self.parameters, AnchoredModel) and not self.parameters.trust:
            return self.parameters
        return prior_model(self.network.pattern)

    def apply(
        self,
        expression: Any,
        layer: str | None = None,
        *,
        ratios: bool = False,
        species: str | None = None,
        id_type: str | None = None,
        annotation: Annotation | None = None,
        orthologues: Annotation | None = None,
    ) -> Estimates:
        """The activities of new samples under these strengths. Absent genes count as missing.

        `expression` is log ratios, single cells, the file of either, or a study from `prepare`.
        `ratios` accepts values that do not look like log ratios. Ids are translated as in `fit`.
        """
        if isinstance(expression, str | Path):
            expression = (read_anndata if holds_cells(expression) else read_expression)(expression)
        if isinstance(expression, Study):
            measured = named_in(expression, expression.log_ratios, self.network)
        else:
            given = as_measured(expression, layer, "anything" if ratios else "ratios")
            measured = named(given, self.network, species, id_type, annotation, orthologues)
        rows = measured.target_rows
        for warning in measured.warnings:
            logger.warning("%s", warning)
        values = measured.values.tocsc() if sparse.issparse(measured.values) else measured.values
        laid_out, step = _OnGenes(held(values), rows), max(BLOCK_VALUES // len(rows), 1)
        blocks = [
            self.parameters.project(self.network.pattern, laid_out[:, at : at + step])
            for at in range(0, len(measured.samples), step)
        ]
        joined = [None if m[0] is None else np.hstack(m) for m in zip(*blocks, strict=True)]
        labels = self.network.regulators, measured.samples
        activities, scores, errors, p_values = labelled(*labels, *joined)
        test = SampleTest(self, laid_out, scores, expression_of(measured.regulator_rows))
        return Estimates(
            activities, scores, errors, p_values, _test=test, translation=measured.translation
        )


@dataclass(frozen=True, eq=False)
class _OnGenes:
    """New samples as a model's genes x samples. Only the columns asked for are laid out."""

    values: Any
    rows: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.values.shape[1]

    def __getitem__(self, key: tuple[slice, slice]) -> Any:
        block = self.values[key]
        if sparse.issparse(block) and self.rows.min() >= 0:
            return block[self.rows]
        values = dense_rows(block, self.rows)
        values[self.rows < 0] = np.nan
        return values
