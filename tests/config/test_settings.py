import pytest

from nca_core import InputError
from nca_core.config.settings import load_config

BASE = {
    "datasets": {"a": {"simulate": {}}, "b": {"simulate": {}}},
    "priors": {"p": {"source": "tfacts"}},
}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"dataset": {}}, "Did you mean 'datasets'"),
        ({"seed": -1}, "seed: .* not -1"),
        ({"name": "../up"}, "name: .*folder name"),
        ({"methods": {"isnac": {}}}, "methods.isnac: .*Did you mean 'isnca'"),
        ({"methods": {"isnca": {"iner": "nca"}}}, "Did you mean 'inner'"),
        ({"methods": {"isnca": {"inner": "robcna"}}}, "Did you mean 'robnca'"),
        ({"methods": {"nca": {"tol": "small"}}}, "tol: .* valid number"),
        ({"methods": {"nca": {"datasets": ["aa"]}}}, "Did you mean 'a'"),
        ({"priors": {"p": {"table": "absent.tsv"}}}, "no file absent.tsv"),
        ({"priors": {"p": {"simulated": "c"}}}, "Unknown simulated dataset"),
        ({"priors": {"Figures": {"source": "tfacts"}}}, "another folder"),
        ({"priors": {}, "contrasts": {"x": ["A", "B"]}}, "Contrasts need"),
        ({"contrasts": {"x": [["A", "B"], "C"]}}, "contrasts.x: .*pair"),
    ],
)
def test_a_bad_key_or_value_is_named(change, words):
    with pytest.raises(InputError, match=words):
        load_config(BASE | change)


def test_fits_are_every_combination_that_the_entries_allow():
    methods = {"anchored": None, "tight": {"method": "NCA", "tol": "1e-9", "datasets": ["b"]}}
    config = load_config(BASE | {"methods": methods, "contrasts": None})
    assert config.fits() == [("a", "p", "anchored"), ("b", "p", "anchored"), ("b", "p", "tight")]
    assert config.methods["tight"].arguments(7) == {
        "method": "nca",
        "prune": False,
        "seed": 7,
        "tol": 1e-9,
    }


def test_a_path_that_snakemake_would_read_as_a_wildcard_is_refused(tmp_path):
    path = tmp_path / "run {1}.tsv"
    path.touch()
    with pytest.raises(InputError, match="placeholders"):
        load_config({"datasets": {"a": {"table": str(path)}}})
