"""Moderated variances, p-values and FDR."""

import numpy as np
from scipy import special

from nca_core.arrays import Floats


def moderate_variances(
    variance: Floats, df: Floats, most_df: float = np.inf
) -> tuple[Floats, Floats]:
    """Shrink variances to a common value. Returns them with their new degrees of freedom.

    Smyth (2004), Stat Appl Genet Mol Biol 3:3. With a prior of d0 degrees of freedom and variance
    s0^2, the result is (d0 s0^2 + d s^2) / (d0 + d) on d0 + d degrees of freedom, at most those of
    all rows together. A row without a variance takes the prior's. d0 is at most `most_df`.
    """
    usable = (df > 0) & np.isfinite(variance)
    if usable.sum() < 2:
        return variance, df
    prior_variance, prior_df = _variance_prior(variance[usable], df[usable])
    prior_df = min(prior_df, most_df)
    own_df = np.where(usable, df, 0)
    own_share = own_df / (own_df + prior_df)
    moderated = own_share * np.where(usable, variance, 0) + (1 - own_share) * prior_variance
    return moderated, np.minimum(own_df + prior_df, own_df.sum())


def _variance_prior(variance: Floats, df: Floats) -> tuple[float, float]:
    """Match the mean and variance of log s^2 to those of a scaled F distribution."""
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1.0))
    unbiased = np.log(variance * df / 2) - special.digamma(df / 2)
    excess = unbiased.var(ddof=1) - special.polygamma(1, df / 2).mean()
    if excess <= 0:
        return float(variance.mean()), np.inf
    half_df = _inverse_trigamma(excess)
    return float(np.exp(unbiased.mean() + special.digamma(half_df)) / half_df), 2 * half_df


def _inverse_trigamma(value: float) -> float:
    """Newton's method on 1 / trigamma, which is nearly linear, from a start that is too large."""
    x = 0.5 + 1 / value
    for _ in range(50):
        trigamma = special.zeta(2, x)
        x += (step := trigamma * (trigamma / value - 1) / (2 * special.zeta(3, x)))
        if -step < 1e-10 * x:
            break
    return x


def t_test_p(t: Floats, df: Floats) -> Floats:
    """The two-sided p-value of Student's t."""
    return 2 * special.stdtr(df, -np.abs(t))


def benjamini_hochberg(p: Floats) -> Floats:
    """False discovery rates of a vector of p-values. NaN stays NaN and counts as no test."""
    rates, tested = np.full(len(p), np.nan), np.count_nonzero(~np.isnan(p))
    falling = np.argsort(p)[:tested][::-1]
    rates[falling] = np.minimum.accumulate(p[falling] * tested / np.arange(tested, 0, -1))
    return rates
