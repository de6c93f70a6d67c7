"""Fit the anchored model: scale, learn the strengths, temper them, and estimate every sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.blocks import target_values, with_offset
from nca_core.solvers.anchored.control import gene_order, shuffled_control
from nca_core.solvers.anchored.learning import Learner, strength_prior
from nca_core.solvers.anchored.model import AnchoredModel, project, project_with_error
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.anchored.scaling import learning_samples, standardise
from nca_core.solvers.anchored.tempering import temper
from nca_core.solvers.anchored.trust import assess
from nca_core.solvers.search import similarity
from nca_core.solvers.solution import Estimated, Progress, Solution
from nca_core.solvers.threads import one_blas_thread

TINY_GENES, TINY_STARTS = 30, 10
"""So few targets can all pass for noise from one start, so they get more by default."""


@dataclass(kw_only=True)
class AnchoredSolution(Solution):
    """Each regulator's strengths have unit root mean square, and are oriented by the prior."""

    scores: Floats
    standard_errors: Floats
    p_values: Floats
    error: float
    model: AnchoredModel

    def projection(self) -> AnchoredModel:
        return self.model

    def estimates(self, expression: Any, pattern: Pattern) -> Estimated:
        return Estimated(self.activities, self.scores, self.standard_errors, self.p_values)

    def strength_errors(self, expression: Any, pattern: Pattern) -> Floats:
        return self.model.strength_errors

    def relative_error(self, expression: Any, pattern: Pattern) -> float:
        return self.error


def solve(
    expression: Any, pattern: Pattern, options: AnchoredOptions, progress: Progress = None
) -> AnchoredSolution:
    """`expression` is genes x samples, sparse or with NaN for missing values.

    Genes without an edge set each sample's baseline. Every regulator must have an edge.
    """
    if sparse.issparse(expression):
        expression = expression.tocsc()
    extended, targets = with_offset(pattern)
    with one_blas_thread():
        sampled = expression[:, learning_samples(expression)]
        values, baseline = target_values(sampled, targets)
        values -= baseline
        values, gene_scale = standardise(values, np.diff(extended.gene_start) - 1)
        starts = _starts(extended, values, options)
        runs = [Learner(values, extended).descend(start, options, progress) for start in starts]
        runs.sort(key=lambda run: run.history[-1])
        control = shuffled_control(pattern, extended, values, runs[0].state)
        assessment = assess(extended, runs[0].state, control.signal_to_noise)
        fits = [temper(pattern, run, assessment, gene_scale) for run in runs]
        model, ridge = fits[0]
        model = replace(model, inflation=model.inflation * control.inflation)
        estimates, relative_error = project_with_error(model, ridge, pattern, expression)
    return AnchoredSolution(
        model.strengths,
        history=runs[0].history,
        converged=runs[0].converged,
        settings=assessment._asdict(),
        agreement=_agreement([fit[0] for fit in fits], pattern, sampled),
        error=relative_error,
        model=model,
        **estimates._asdict(),
    )


def _starts(extended: Pattern, values: Floats, options: AnchoredOptions) -> Iterator[Floats]:
    """The prior means, then draws that go to the genes by their values, not by their rows."""
    mean, variance = strength_prior(extended)
    yield mean
    rng = np.random.default_rng(options.seed)
    for _ in range(1, options.restarts or (TINY_STARTS if extended.n_genes < TINY_GENES else 1)):
        place = np.argsort(gene_order(extended, values))
        order = np.lexsort((place[extended.gene], extended.regulator))
        yield mean + np.sqrt(variance) * rng.standard_normal(len(mean))[np.argsort(order)]


def _agreement(models: list[AnchoredModel], pattern: Pattern, expression: Any) -> Floats | None:
    """Each regulator's median similarity between the first model's activities and the others'."""
    if len(models) == 1:
        return None
    best, *others = (
        Solution(model.strengths, project(model, pattern, expression).activities, np.empty(0))
        for model in models
    )
    return np.median([similarity(best, other) for other in others], axis=0)
