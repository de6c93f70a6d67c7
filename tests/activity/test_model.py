from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from networks import correlations, planted
from scipy import sparse

import nca_core


def as_anndata(expression, convert):
    obs = pd.DataFrame({"batch": "one"}, expression.columns)
    return anndata.AnnData(
        convert(expression.to_numpy().T), obs, pd.DataFrame(index=expression.index)
    )


@pytest.mark.parametrize("method", ["anchored", "nca"])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_anndata_gives_the_result_of_its_table(method, convert):
    expression, network, _ = planted(noise=0.3)
    expected = nca_core.fit(expression, network, method)
    data = as_anndata(expression, convert)
    fit = nca_core.fit(data, network, method)
    pd.testing.assert_frame_equal(fit.activities, expected.activities, atol=1e-3, check_dtype=False)
    assert fit.drivers()["contribution"].sum() == pytest.approx(
        expected.drivers()["contribution"].sum(), abs=1e-2
    )
    fit.annotate(data)
    pd.testing.assert_frame_equal(data.obsm["nca_scores"], fit.scores.T)
    assert fit.to_anndata()["s2", "TF3"].X.item() == fit.activities.at["TF3", "s2"]


def test_a_layer_is_used_in_place_of_x():
    expression, network, truth = planted(noise=0.1)
    data = as_anndata(expression * 0, np.asarray)
    data.layers["ratios"] = expression.to_numpy().T
    assert correlations(nca_core.fit(data, network, layer="ratios").activities, truth).min() > 0.99
    with pytest.raises(nca_core.InputError, match="it has: ratios"):
        nca_core.fit(data, network, layer="counts")


@pytest.mark.parametrize("method", ["anchored", "nca", "gnca_r"])
def test_a_saved_model_gives_new_samples_their_activities(method, tmp_path):
    expression, network, truth = planted(samples=40, noise=0.1)
    fit = nca_core.fit(expression.iloc[:, :20], network, method)
    nca_core.save_model(fit.model, tmp_path / "model.npz")
    model = nca_core.load_model(tmp_path / "model.npz")
    new = expression.iloc[10:, 20:].sample(frac=1, random_state=0)
    applied = model.apply(new)
    pd.testing.assert_frame_equal(applied.activities, fit.model.apply(new).activities)
    assert correlations(applied.activities, truth.iloc[:, 20:]).min() > 0.99
    again = model.apply(as_anndata(expression.iloc[:, :20], sparse.csr_matrix)).activities
    np.testing.assert_allclose(again, fit.activities, atol=0.05)


def test_other_files_and_newer_formats_are_refused(tmp_path):
    (tmp_path / "text.npz").write_text("gene\ts1\n")
    np.savez(tmp_path / "newer.npz", format=99)
    with pytest.raises(nca_core.InputError, match=r"text\.npz is not a model"):
        nca_core.load_model(tmp_path / "text.npz")
    with pytest.raises(nca_core.InputError, match="newer nca-core"):
        nca_core.load_model(tmp_path / "newer.npz")


@pytest.mark.parametrize("name", ["format1_anchored", "format1_nca"])
def test_models_of_every_released_format_still_open(name):
    """These files are fits to `planted(noise=0.1)`. They are never to be written again."""
    expression, _, truth = planted(noise=0.1)
    model = nca_core.load_model(Path(__file__).parent / f"simulated_models/{name}.npz")
    assert correlations(model.apply(expression).activities, truth).min() > 0.999


def test_format_1_gives_what_its_release_gave_also_when_saved_again(tmp_path):
    folder = Path(__file__).parent / "simulated_models"
    nca_core.save_model(nca_core.load_model(folder / "format1_anchored.npz"), tmp_path / "new.npz")
    expression = planted(noise=0.1)[0].iloc[3:, :2].copy()
    expression.iloc[::5, 1] = np.nan
    for path in (folder / "format1_anchored.npz", tmp_path / "new.npz"):
        found = nca_core.load_model(path).apply(expression).matrices()
        for name, expected in np.load(folder / "format1_anchored_applied.npz").items():
            np.testing.assert_allclose(found[name], expected, rtol=1e-6, err_msg=name)
