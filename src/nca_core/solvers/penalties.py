"""Penalties chosen by held-out values: how far to hold a fit to the prior, and GNCA-r's ridge.

Errors here are squared, and shares of the held-out values' sum of squares.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern, prior_weights
from nca_core.solvers import kernel
from nca_core.solvers.objective import Loss, Observed, make_loss, observe
from nca_core.solvers.solution import Progress, Solution

FOLDS = 8
ENOUGH_VALUES = 15_000
"""No further fold is held out once this many values have been."""
SWEEPS, TOL = 40, 1e-4
SHRINKS = np.logspace(3, -3, 13)
RIDGES = np.logspace(0, -5, 11)
NOISELESS = 1e-4
"""Data counts as noiseless if the variance of its noise is below this share of its own."""


@dataclass(frozen=True)
class Regularisation:
    """`pull` is in units of a typical gene's sum of squares, and `shrink` in typical edges."""

    pull: float
    shrink: float

    def on(self, loss: Loss, data: Observed, pattern: Pattern) -> Loss:
        weights = prior_weights(pattern)
        gene_squares = data.total / np.count_nonzero(~data.missing) * len(data.sample_totals)
        return loss._replace(
            anchor=weights / np.sqrt(np.mean(weights**2)),
            pull=np.full(pattern.n_edges, self.pull * gene_squares),
            shrink=np.full(pattern.n_regulators, self.shrink),
            regularised=True,
            rough=True,
        )


PROBES = Regularisation(1e-2, 1.0), Regularisation(1e-4, 1e-2)
"""Nearly free strengths. The second serves data so clean that the first's bias would show."""


class HeldOut:
    """Fits that each lack an eighth of the values. No seed changes which."""

    def __init__(self, data: Observed, pattern: Pattern, progress: Progress) -> None:
        self.data, self.pattern, self.progress = data, pattern, progress
        values = data.filled
        fold = np.random.default_rng(0).permutation(values.size).reshape(values.shape) % FOLDS
        count = min(FOLDS, -(-FOLDS * ENOUGH_VALUES // values.size))
        self.hidden = [(fold == number) & ~data.missing for number in range(count)]
        self.folds = [observe(np.where(h, np.nan, data.expression), pattern) for h in self.hidden]
        self.total = sum((values[hidden] ** 2).sum() for hidden in self.hidden) + kernel.TINY
        self.fits: list[kernel.State] = []

    def error(self, loss: Loss) -> float:
        """Each fold starts from the prior, and then from where its last fit ended."""
        error, loss = 0.0, loss._replace(rough=True)
        self.fits = self.fits or self._starts(loss)
        for number, (fold, hidden) in enumerate(zip(self.folds, self.hidden, strict=True)):
            state, _, _ = kernel.alternate(fold, loss, self.fits[number], SWEEPS, TOL, 0.0)
            self.fits[number] = state
            error += ((self.data.filled - self.fitted(number))[hidden] ** 2).sum()
            if self.progress:
                self.progress()
        return float(error / self.total)

    def _starts(self, loss: Loss) -> list[kernel.State]:
        """With their gaps taken as zeros, the folds share one system and one solve."""
        strengths = loss.anchor if loss.regularised else prior_weights(self.pattern)
        together = observe(np.hstack([fold.filled for fold in self.folds]), self.pattern)
        loss = loss._replace(fixed_zeros=np.tile(loss.fixed_zeros, len(self.folds)))
        each = np.hsplit(kernel.best_activities(together, loss, strengths), len(self.folds))
        return [(strengths, own, own, 0) for own in map(np.ascontiguousarray, each)]

    def fitted(self, number: int) -> Floats:
        strengths, activities, _, _ = self.fits[number]
        return self.pattern.matrix(strengths) @ activities

    def strongest(
        self, penalties: Floats, losses: Iterable[Loss], as_good: Callable[[float], float]
    ) -> float:
        """The largest of the falling `penalties` whose error is within `as_good` of the least.

        It interpolates between them, and stops once two in a row have gained next to nothing.
        """
        self.fits.clear()
        errors: list[float] = []
        for loss in losses:
            errors.append(self.error(loss))
            if len(errors) > 3 and min(errors[:-2]) <= min(errors[-2:]) * 1.00025:
                break
        limit = min(errors) * (1 + as_good(min(errors)))
        first = int(np.argmax(np.array(errors) <= limit))
        steps = [first, max(first - 1, 0)]
        return float(np.exp(np.interp(limit, np.take(errors, steps), np.log(penalties[steps]))))


def choose_regularisation(data: Observed, pattern: Pattern, progress: Progress) -> Regularisation:
    """The pull follows the kind of misfit that free strengths leave, and the shrink the error.

    The least held-out error is no guide to the pull. Free strengths predict a smooth profile from
    any regulators' activities, the wrong ones too. So the network is set against a prediction that
    needs none. What it misses beyond that is shared by a gene's samples, does not average out over
    them, and would end up in free strengths.
    """
    held_out, plain = HeldOut(data, pattern, progress), make_loss(pattern, data.missing.shape[1])
    error = held_out.error(PROBES[0].on(plain, data, pattern))
    completed = np.where(data.missing, held_out.fitted(0), data.filled)
    if error < 0.02:
        error = min(error, held_out.error(PROBES[1].on(plain, data, pattern)))
    left = _errors_without_network(completed)
    floor = float(
        min(sum(e[hidden].sum() for hidden in held_out.hidden) for e in left) / held_out.total
    )
    pull = 2 * error / len(data.sample_totals) + (10 * max(error - floor, 0) / (floor + 0.03)) ** 2
    losses = (Regularisation(pull, shrink).on(plain, data, pattern) for shrink in SHRINKS)
    return Regularisation(pull, held_out.strongest(SHRINKS, losses, lambda least: 0.005))


def _errors_without_network(values: Floats) -> Iterable[Floats]:
    """Each value's error when predicted from its gene's other samples, for several ridges.

    The regression of a sample on the others is fitted to the other genes. With Q the inverse of
    E^T E + ridge, its residual is (E Q)_gk / Q_kk, over one minus the gene's leverage.
    """
    left, sizes, right = np.linalg.svd(values, full_matrices=False)
    for ridge in np.mean(sizes**2) * np.logspace(-4, 1, 6):
        kept = sizes**2 / (sizes**2 + ridge)
        solved, diagonal = (
            left * (sizes / (sizes**2 + ridge)) @ right,
            (1 - kept @ right**2) / ridge,
        )
        leverage = (left**2 @ kept)[:, None] - solved**2 / diagonal
        yield (solved / diagonal / (1 - leverage)) ** 2


def choose_ridge(data: Observed, pattern: Pattern, loss: Loss, progress: Progress) -> float:
    """The error hardly depends on a small ridge, and stability does, so it may rise by a tenth."""
    losses = (loss._replace(ridge=ridge) for ridge in RIDGES.tolist())
    held_out = HeldOut(data, pattern, progress)
    return held_out.strongest(RIDGES, losses, lambda least: 0.1 * max(1 - least, 0))


def may_be_noiseless(data: Observed, pattern: Pattern) -> bool:
    """A quick refutation: without noise, genes with the same d regulators span d dimensions."""
    groups, start = defaultdict(list), pattern.gene_start.tolist()
    regulator = pattern.regulator.tolist()
    for gene in np.flatnonzero(~data.gene_has_gaps).tolist():
        groups[tuple(regulator[start[gene] : start[gene + 1]])].append(gene)
    left = sum(
        (np.linalg.svd(data.filled[genes], compute_uv=False)[len(regulators) :] ** 2).sum()
        for regulators, genes in groups.items()
        if min(len(genes), len(data.sample_totals)) > len(regulators)
    )
    return left <= NOISELESS * data.total and _freedom(data, pattern) > 0


def is_noiseless(data: Observed, pattern: Pattern, unpenalised: Solution) -> bool:
    """Whether the fit is all but exact, and not merely for having an unknown for each value."""
    left = kernel.residual_squares(data, unpenalised.strengths, unpenalised.activities).sum()
    return left * np.count_nonzero(~data.missing) < NOISELESS * data.total * _freedom(data, pattern)


def _freedom(data: Observed, pattern: Pattern) -> int:
    """A lower bound on the number of values that a fit cannot match by its unknowns alone."""
    n_samples, counts = data.missing.shape[1], np.count_nonzero(~data.missing, axis=1)
    if pattern.n_regulators > 1:  # Repeats of one sample fit any network.
        counts = counts if np.linalg.matrix_rank(data.filled, rtol=1e-7) > 1 else 0 * counts
    spare = np.maximum(counts - np.diff(pattern.gene_start), 0)
    return int(
        spare.sum() - np.minimum(pattern.regulator_sums(spare[pattern.gene]), n_samples - 1).sum()
    )
