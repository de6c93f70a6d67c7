"""Fit the anchored model: start at the prior, and learn strengths as far as that is trusted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nca_core.arrays import Bools, Floats
from nca_core.network.evidence import curated_part
from nca_core.network.pattern import Pattern, prior_weights
from nca_core.network.prior import Prior
from nca_core.solvers.anchored.model import AnchoredModel, blocks
from nca_core.solvers.anchored.trust import (
    STRUCTURE_RANGE,
    TRUST_RANGE,
    expected_gain,
    unexplained_structure,
)
from nca_core.solvers.options import AnchoredOptions
from nca_core.solvers.solution import Estimated, Progress, Solution

STANDING = 2
"""A score is lowered by 30% at this multiple of the average regulon's squared weight."""
LEARNING_SAMPLES = 1000
JUDGING_WORK = 16_000_000
"""Trust is judged on as many samples as this over the number of edges and genes, and 8 at least."""


@dataclass(kw_only=True)
class AnchoredSolution(Solution):
    """Each regulator's strengths have unit root mean square, and are oriented by the prior."""

    model: AnchoredModel
    estimated: Estimated
    errors: Floats
    """Those of the strengths."""

    def projection(self) -> AnchoredModel:
        return self.model

    def estimates(self, expression: Any, pattern: Pattern) -> Estimated:
        return self.estimated

    def strength_errors(self, expression: Any, pattern: Pattern) -> Floats:
        return self.errors

    def relative_error(self, expression: Any, pattern: Pattern) -> float:
        """Regulators that share targets each claim them, so A P is first scaled to fit best."""
        loadings, targets = pattern.matrix(self.strengths), np.diff(pattern.gene_start) > 0
        total = both = own = 0.0
        for samples, values, seen in blocks(expression):
            fitted = loadings @ self.activities[:, samples] * seen
            total += np.vdot(values[targets], values[targets])
            both, own = both + np.vdot(values, fitted), own + np.vdot(fitted, fitted)
        return float(np.sqrt(max(total - both**2 / (own or 1.0), 0.0) / (total or 1.0)))


def solve(
    expression: Any, pattern: Pattern, options: AnchoredOptions, progress: Progress = None
) -> AnchoredSolution:
    """`expression` is genes x samples, sparse or with NaN for missing values.

    Genes without an edge help to set each sample's baseline. Every regulator must have an edge.
    """
    expression = expression.tocsc() if sparse.issparse(expression) else expression
    model = prior_model(pattern)
    gain = 0.0
    if expression.shape[1] > 1 and not pattern.defined:
        judged = max(JUDGING_WORK // (pattern.n_edges + 20 * pattern.n_genes), 8)
        gain = expected_gain(standardised(expression, judged)[0], pattern)
    trust = float(np.interp(gain, TRUST_RANGE, (0, 1)))
    solution = AnchoredSolution(
        model.strengths,
        np.empty(0),
        history=np.ones(1),
        settings={"expected_gain": gain, "trust": trust},
        model=model,
        estimated=Estimated(np.empty(0), np.empty(0)),
        errors=np.abs(model.strengths),
        agreement=np.ones(pattern.n_regulators) if (options.restarts or 1) > 1 else None,
    )
    if trust:
        solution = _learned(solution, expression, pattern, options, progress)
    estimated = solution.model.project(pattern, expression)
    return replace(solution, activities=estimated.activities, estimated=estimated)


def prior_model(pattern: Pattern) -> AnchoredModel:
    """The model that has learned nothing."""
    weights = prior_weights(pattern)
    squares = pattern.regulator_sums(weights**2)
    weights *= np.sqrt(pattern.n_targets / squares)[pattern.regulator]
    standing, none = _standing(pattern, squares), np.zeros(pattern.n_regulators)
    return AnchoredModel(weights, standing, 0.0, none, np.ones(pattern.n_genes), none + 1, none)


def curated_standing(prior: Prior) -> Floats:
    """Each regulator's standing by its curated edges alone, and 0 if it has none.

    In a prior that does not mark some of its edges as curated, all of them count.
    """
    pattern = curated_part(prior)
    return _standing(pattern, pattern.regulator_sums(prior_weights(pattern) ** 2))


def _standing(pattern: Pattern, squares: Floats) -> Floats:
    squares = np.ones(len(squares)) if pattern.defined else squares
    return np.sqrt(squares / (squares + STANDING * squares[squares > 0].mean()))


def standardised(expression: Any, most: int) -> tuple[Floats, Bools]:
    """Samples at unit size with 0 in the gaps, and what is seen. Samples of zeros are left out.

    Of too many, an even spread from the most falling to the most rising, whatever their order.
    """
    totals = [
        (np.einsum("gs->s", v), np.einsum("gs,gs->s", v, v)) for _, v, _ in blocks(expression)
    ]
    sums, squares = np.hstack(totals)
    varying = np.flatnonzero(squares)
    order = varying[np.argsort(sums[varying] / np.sqrt(squares[varying]), stable=True)]
    if len(order) > most:
        order = order[((np.arange(most) + 0.5) * len(order) / most).astype(int)]
    chosen = expression[:, order]
    values = np.array(chosen.toarray() if sparse.issparse(chosen) else chosen, float)
    seen = ~np.isnan(values)
    values[~seen] = 0.0
    values *= np.sqrt(seen.sum(axis=0) / squares[order])
    return np.ascontiguousarray(values), np.ascontiguousarray(seen)


def _learned(
    start: AnchoredSolution,
    expression: Any,
    pattern: Pattern,
    options: AnchoredOptions,
    progress: Progress,
) -> AnchoredSolution:
    from nca_core.solvers.anchored.learning import learn_from_starts

    trust, anchors = start.settings["trust"], start.strengths
    network, targets, _ = pattern.select(np.arange(pattern.n_regulators))
    values, seen = standardised(expression[targets], LEARNING_SAMPLES)
    best, agreement = learn_from_starts(values, seen, network, anchors, options, progress)
    structure = unexplained_structure(best.residuals, best.freedom)
    trust *= float(np.interp(structure, STRUCTURE_RANGE, (1, 0)))
    start = replace(start, settings=start.settings | {"structure": structure, "trust": trust})
    if not trust:
        return start

    unit = pattern.root_mean_squares(best.strengths)
    learned = best.strengths * (pattern.orientation(best.strengths) / unit)[pattern.regulator]
    strengths = trust * learned + (1 - trust) * anchors
    strengths /= pattern.root_mean_squares(strengths)[pattern.regulator]
    variances = trust * best.variances / unit[pattern.regulator] ** 2 + (1 - trust) * anchors**2

    # What is unknown of a gene's strengths adds to its noise, and makes a regulator's unit unsure.
    gene_noise = 1 + trust * best.ratio * np.bincount(pattern.gene, best.variances, pattern.n_genes)
    bias = np.sqrt(1 + pattern.regulator_sums(variances) / pattern.n_targets) - 1
    scatter = pattern.regulator_sums(variances * strengths**2) / pattern.n_targets**2
    # Well-learned strengths also pick out the strongest pattern in an inactive regulator's noise.
    echo = trust * np.minimum(best.echo, 0.9)
    known = 1 - np.minimum(pattern.regulator_sums(best.variances) / pattern.n_targets, 1)
    model = replace(
        start.model,
        strengths=strengths,
        trust=trust,
        penalties=1 / (best.ratio * unit**2) + (1 / trust - 1 + 1e-10) * pattern.n_targets,
        gene_weights=gene_noise**-0.5,
        optimism=(1 + known * np.sqrt(echo)) / (1 - echo) ** 3,
        scale_errors=trust * np.sqrt(bias**2 + scatter),
    )
    return replace(
        start,
        strengths=strengths,
        model=model,
        errors=np.sqrt(variances),
        history=best.history,
        converged=best.converged,
        agreement=agreement,
    )
