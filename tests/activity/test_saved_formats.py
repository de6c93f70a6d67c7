from pathlib import Path

import numpy as np
import pytest
from networks import planted

import nca_core

MODELS = Path(__file__).parent / "simulated_models"


@pytest.mark.parametrize("method", ["anchored", "nca"])
def test_format_2_gives_what_its_release_gave_also_when_saved_again(method, tmp_path):
    """The release wrote these files, from `planted(noise=0.1)`. They are never written again."""
    released = MODELS / f"format2_{method}.npz"
    nca_core.save_model(nca_core.load_model(released), tmp_path / "new.npz")
    expression = planted(noise=0.1)[0].iloc[3:, :2].copy()
    expression.iloc[::5, 1] = np.nan
    for path in (released, tmp_path / "new.npz"):
        model = nca_core.load_model(path)
        assert set(model.network.pattern.confidence) == {1, 2, 3}
        found = model.apply(expression).matrices()
        for name, expected in np.load(MODELS / f"format2_{method}_applied.npz").items():
            np.testing.assert_allclose(found[name], expected, rtol=1e-6, err_msg=name)


def test_a_saved_model_remembers_which_regulators_are_curated(tmp_path):
    expression, network, _ = planted(noise=0.1)
    network["evidence"] = np.where(network["source"] == "TF1", "co-expression", "curated")
    model = nca_core.fit(expression, network).model
    nca_core.save_model(model, tmp_path / "model.npz")
    standing = nca_core.load_model(tmp_path / "model.npz").standing
    np.testing.assert_array_equal(standing, model.standing)
    assert model.network.regulators[standing.argmin()] == "TF1"
