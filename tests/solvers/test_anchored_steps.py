"""The default method's steps against plain linear algebra."""

import numpy as np
import pytest

from nca_core.network.pattern import Pattern
from nca_core.solvers.anchored.regression import Ridge
from nca_core.solvers.anchored.strengths import update_strengths


def random_pattern(rng, genes=40, regulators=9):
    edges = rng.random((genes, regulators)) < 0.4
    edges[:, -1] = True
    return Pattern.from_matrix(edges)


@pytest.mark.parametrize("seed", range(3))
def test_strength_step_is_each_genes_gaussian_posterior(seed):
    rng = np.random.default_rng(seed)
    pattern, values, activities = (
        random_pattern(rng),
        rng.normal(size=(40, 5)),
        rng.normal(size=(9, 5)),
    )
    means, variances = rng.normal(size=pattern.n_edges), rng.uniform(0.5, 2, pattern.n_edges)
    moment = activities @ activities.T + np.eye(9)
    found = update_strengths(pattern, values, (means, variances), activities, np.tril(moment))

    gram, divergence = np.zeros((9, 9)), 0.0
    for gene in range(40):
        own = pattern.gene == gene
        regulators, precision = pattern.regulator[own], np.diag(1 / variances[own])
        pairs = np.ix_(regulators, regulators)
        covariance = np.linalg.inv(moment[pairs] + precision)
        mean = covariance @ (activities[regulators] @ values[gene] + precision @ means[own])
        np.testing.assert_allclose(found.mean[own], mean)
        np.testing.assert_allclose(found.variance[own], np.diag(covariance))
        gram[pairs] += np.outer(mean, mean) + covariance
        ratio, step = precision @ covariance, mean - means[own]
        terms = np.trace(ratio) + step @ precision @ step - own.sum() - np.linalg.slogdet(ratio)[1]
        divergence += terms / 2
    np.testing.assert_allclose(np.tril(found.gram), np.tril(gram))
    np.testing.assert_allclose(found.cross, pattern.matrix(found.mean).T @ values)
    assert found.divergence == pytest.approx(divergence)


@pytest.mark.parametrize("seed", range(3))
def test_ridge_masks_gaps_exactly(seed):
    rng = np.random.default_rng(seed)
    pattern = random_pattern(rng)
    loadings, variances = rng.normal(size=pattern.n_edges), 10 ** rng.uniform(-2, 3, 9)
    gaps = rng.random((40, 6)) < np.linspace(0, 0.8, 6)
    values = np.where(gaps, 0, rng.normal(size=(40, 6)))
    coefficients, noise = Ridge(pattern, loadings, variances).regress(values, gaps)
    for sample, seen in enumerate(~gaps.T):
        matrix, observed = pattern.matrix(loadings).toarray()[seen], values[seen, sample]
        whitened = np.linalg.solve(matrix * variances @ matrix.T + np.eye(seen.sum()), observed)
        expected = variances * (matrix.T @ whitened)
        np.testing.assert_allclose(coefficients[:, sample], expected, atol=1e-6)
        assert noise[sample] == pytest.approx(observed @ whitened / seen.sum(), rel=1e-5)
