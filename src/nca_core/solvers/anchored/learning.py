"""Variational Bayes for the strengths, on scaled expression Z (n genes x S samples).

    Z = A P + noise,    A_e ~ N(m_e, w_e),    row r of P ~ N(0, t_r C),    rows of noise ~ N(0, C)

C is the covariance between samples, so that replicates, time points and hidden responses common to
many samples count once. With P integrated out, the objective is the negative evidence bound

    F = n/2 log|K| + S/2 log|I + T E[A^T A]| + KL(q(A) | prior),
    K = Z^T Z - B^T (E[A^T A] + T^-1)^-1 B,    B = E[A]^T Z,    T = diag(t),

where K, which estimates n C, is shrunk towards a multiple of I. The history holds exp(2 F / (n S)),
a variance, so that its relative decrease has a meaning.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nca_core.arrays import Floats
from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.blocks import OFFSET_VARIANCE
from nca_core.solvers.anchored.options import AnchoredOptions
from nca_core.solvers.anchored.parallel import lower_product, product
from nca_core.solvers.anchored.regression import invert
from nca_core.solvers.anchored.strengths import Strengths, update_strengths
from nca_core.solvers.solution import Progress

SPREAD = 1.0
"""The prior variance of a signed edge's strength, around +1 or -1."""
LEAN = 0.5
"""The prior mean of an edge of unknown sign. Its mean square is that of a signed edge."""
PRIOR_GENES = 20
"""The samples' covariance is shrunk as if this many genes, and one a sample, showed none."""
FEW_GENES = 500
MOMENTUM = 0.5
COSTLY_SWEEP = 3e9
"""Multiplications in a sweep from which on the fit stops at the tolerance itself."""
LEAST_NOISE = 1e-10
LEAST_ACTIVITY = 1e-6


@dataclass(frozen=True)
class State:
    """The strengths and the activities' prior variance, and what follows from them."""

    strengths: Strengths
    variance: float
    activities: Floats
    covariance: Floats
    """Of a sample's activities, in units of its noise."""
    noise: Floats
    """Each sample's variance."""
    precision: Floats
    """Of the samples."""
    sphericity: float
    """1 if the residuals of the samples are uncorrelated, and towards 0 as they share responses."""
    objective: float


def strength_prior(pattern: Pattern) -> tuple[Floats, Floats]:
    """Each edge's prior mean and variance. The offset's edges are held at 1."""
    mean = np.where(pattern.sign == 0, LEAN, pattern.sign)
    free = pattern.regulator < pattern.n_regulators - 1
    return mean, np.where(free, SPREAD + 1 - mean**2, 1e-12)


def _weighted_square(rows: Floats, precision: Floats) -> float:
    """The trace of rows @ precision @ rows^T."""
    terms = np.tril(lower_product(rows.T, rows) * precision)
    return 2 * terms.sum() - np.trace(terms)


class Learner:
    """Descends on the objective. `pattern` ends with the offset, and `values` may hold NaN."""

    def __init__(self, values: Floats, pattern: Pattern) -> None:
        self.pattern, self.prior = pattern, strength_prior(pattern)
        self.gaps = np.isnan(values)
        self.seen = len(values) - self.gaps.sum(axis=0)
        self.values = np.where(self.gaps, 0.0, values)
        self.products = lower_product(self.values.T, self.values)

    def descend(self, start: Floats, options: AnchoredOptions, progress: Progress) -> "Run":
        """Sweep from these strengths until the objective settles.

        Each sweep starts from activities carried further along their last step, if that descends.
        """
        matrix = self.pattern.matrix(start)
        gram, cross = (matrix.T @ matrix).toarray(), matrix.T @ self.values
        exact = Strengths(start, np.zeros_like(start), gram, cross, np.inf)
        # Start with as much signal as noise, and more where few genes could all pass for noise.
        variance = (self.pattern.n_genes + FEW_GENES) / (2 * self.pattern.n_edges)
        state = before = self._evaluate(exact, variance)
        cost = len(gram) ** 2 * (len(gram) + 3 * self.values.shape[1])
        goal = options.tol * np.clip(cost / COSTLY_SWEEP, 0.1, 1)
        history, descent = [], np.inf
        for _ in range(options.max_iter):
            self._fill_gaps(state)
            ahead = state.activities + MOMENTUM * (state.activities - before.activities)
            new = self._sweep(state, ahead) or self._sweep(state, state.activities) or state
            before, state = state, new
            history.append(state.objective)
            if progress:
                progress()
            descent = 1 - state.objective / before.objective
            if descent < goal:
                break
        return Run(self, state, np.array(history), bool(descent < options.tol))

    def _fill_gaps(self, state: State) -> None:
        if self.gaps.any():
            fitted = self.pattern.matrix(state.strengths.mean) @ state.activities
            np.copyto(self.values, fitted, where=self.gaps)
            self.products = lower_product(self.values.T, self.values)

    def _sweep(self, state: State, activities: Floats) -> State | None:
        """Update the strengths from these activities, then the rest. None if that is no descent.

        MacKay's update of the activities' variance is fast; where it overshoots, EM's is taken.
        """
        n_samples = self.values.shape[1]
        weighted = product(activities, state.precision)
        moment = lower_product(weighted, activities.T)
        current = state.activities[:-1]
        signal = _weighted_square(current, state.precision) / current.size
        doubt = np.diag(state.covariance)[:-1].mean()
        moment += n_samples * state.covariance
        strengths = update_strengths(self.pattern, self.values, self.prior, weighted, moment)
        for variance in (signal / max(1 - doubt / state.variance, 1e-12), signal + doubt):
            new = self._evaluate(strengths, max(variance, LEAST_ACTIVITY))
            if new.objective <= state.objective:
                return new
        return None

    def _evaluate(self, strengths: Strengths, variance: float) -> State:
        n_genes, n_samples = self.values.shape
        variances = np.append(np.full(self.pattern.n_regulators - 1, variance), OFFSET_VARIANCE)
        covariance, log_precision = invert(strengths.gram, 1 / variances)
        activities = product(covariance, strengths.cross)
        scatter = (self.products - lower_product(strengths.cross.T, activities)) / n_genes
        # A filled gap has no residual, which must not make its sample look precise.
        noise = np.diag(scatter) * n_genes / self.seen
        np.fill_diagonal(scatter, noise)
        shrinkage = (n_samples + PRIOR_GENES) / n_genes
        floor = shrinkage * noise.mean() + LEAST_NOISE
        precision, log_scatter = invert(scatter, floor)
        precision[np.diag_indices(n_samples)] += shrinkage * np.diag(precision).mean()
        sphericity = np.exp(log_scatter / n_samples - np.log(noise + floor).mean())
        bound = log_scatter / n_samples + (log_precision + np.log(variances).sum()) / n_genes
        objective = np.exp(bound + 2 * strengths.divergence / self.values.size)
        return State(
            strengths, variance, activities, covariance, noise, precision, sphericity, objective
        )


class Run(NamedTuple):
    learner: Learner
    state: State
    history: Floats
    converged: bool
