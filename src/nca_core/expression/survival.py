"""Survival with censoring, as one number for each patient on which a slope can be taken."""

import numpy as np

from nca_core.arrays import Bools, Floats

_MOST_STEPS = 40


def martingale_residuals(time: Floats, event: Bools, covariates: Floats) -> Floats:
    """Each patient's events (0 or 1), less those that Cox's model of the covariates expects.

    A variable's sum of products with these is the numerator of the score test for adding it to the
    model (Therneau, Grambsch and Fleming 1990). Tied events are treated as Efron (1977) did.
    """
    order = np.lexsort((~event, time))
    time, event, x = time[order], event[order], (covariates - covariates.mean(axis=0))[order]
    # Those at risk of an event are the rows from `first` on. Its ties run from there to `last`.
    first, earlier = np.searchsorted(time, time[event]), np.searchsorted(time[event], time[event])
    ties = np.searchsorted(time[event], time[event], "right") - earlier
    last, gone = first + ties, ((np.arange(len(first)) - earlier) / ties)[:, None]

    def fitted(slopes: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, the expected events, and the covariates' means in each risk set."""
        risk = np.exp((logs := x @ slopes) - logs.max()) + 1e-300
        weighted = np.column_stack([risk, risk[:, None] * x])
        after = np.vstack([np.cumsum(weighted[::-1], axis=0)[::-1], 0 * weighted[:1]])
        sums = (1 - gone) * after[first] + gone * after[last]
        hazard, size = 1 / sums[:, :1], len(time) + 1
        steps = np.bincount(first, ((1 - gone) * hazard)[:, 0], size)
        steps += np.bincount(last, (gone * hazard)[:, 0], size)
        likelihood = np.log(risk[event] * hazard[:, 0]).sum()
        return likelihood, risk * np.cumsum(steps)[:-1], sums[:, 1:] * hazard

    slopes, length = np.zeros(x.shape[1]), 1.0
    likelihood, expected, means = fitted(slopes)
    for _ in range(_MOST_STEPS if x.size else 0):
        score, information = x.T @ (event - expected), (x.T * expected) @ x - means.T @ means
        step = np.linalg.lstsq(information, score, rcond=1e-12)[0]
        if abs(score @ step) < 1e-14:
            break
        if (trial := fitted(slopes + length * step))[0] >= likelihood - 1e-10:
            slopes, length, (likelihood, expected, means) = slopes + length * step, 1.0, trial
        else:
            length /= 2
    return (event - expected)[np.argsort(order)]
