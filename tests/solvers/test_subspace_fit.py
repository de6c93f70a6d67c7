"""The subspace methods through `fit`, beside the alternating ones."""

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core.solvers.methods import CLASSICAL, METHODS
from nca_core.studies.planted import Planting, absolute_correlations, plant

SUBSPACE = [name for name, method in METHODS.items() if method.family == "subspace"]


def labelled(instance):
    pattern = instance.pattern
    expression = pd.DataFrame(instance.expression).add_prefix("g", axis=0).add_prefix("s", axis=1)
    edges = {
        "source": [f"tf{regulator}" for regulator in pattern.regulator],
        "target": expression.index[pattern.gene],
        "weight": pattern.sign,
    }
    return expression, pd.DataFrame(edges)


def recovery(fit, instance):
    return absolute_correlations(fit.activities.to_numpy(), instance.activities)


@pytest.fixture(scope="module")
def noiseless():
    """Two thirds of them have no gene with a single regulator."""
    instances = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        size, degree = rng.integers(6, 12), 1 + seed % 3
        design = Planting(size * rng.integers(5, 9), size, size + rng.integers(1, 5), degree, 0.5)
        instances.append(plant(design, rng))
    return [(instance, labelled(instance)) for instance in instances]


@pytest.mark.slow
@pytest.mark.parametrize("method", CLASSICAL)
def test_every_classical_method_recovers_100_noiseless_instances(method, noiseless):
    for instance, data in noiseless:
        assert recovery(nca_core.fit(*data, method=method), instance).min() > 0.9999


@pytest.mark.parametrize("seed", range(3))
def test_robnca_flags_planted_outliers_and_beats_nca(seed):
    instance = plant(Planting(noise=0.3, outliers=2), np.random.default_rng(seed))
    robust, plain = (nca_core.fit(*labelled(instance), method=name) for name in ("robnca", "nca"))
    assert robust.outliers == [f"s{sample}" for sample in instance.outliers]
    assert recovery(robust, instance).mean() > recovery(plain, instance).mean() + 0.05


@pytest.mark.parametrize("method", SUBSPACE)
def test_isnca_fits_what_its_inner_method_refuses(method):
    data = labelled(plant(Planting(120, 7, 5, noise=0.05), np.random.default_rng(0)))
    with pytest.raises(nca_core.InputError, match=r"(?s)more regulators than samples.*isnca"):
        nca_core.fit(*data, method=method)
    fit = nca_core.fit(*data, method="isnca", inner=method)
    assert len(fit.activities) == 7
    assert fit.regulators.groupby("subnetwork").size().max() <= 5
    assert fit.relative_error < 0.1
