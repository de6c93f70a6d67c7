"""Graded weights, and priors whose sets are not regulators."""

import numpy as np
import pandas as pd
import pytest

import nca_core
from nca_core import InputError
from nca_core.network.prior import as_prior, tidy_network

GENES = [f"g{n}" for n in range(2000)]


@pytest.fixture
def graded():
    rng = np.random.default_rng(0)
    sources = np.repeat(["g0", "B", "C"], 40)
    return pd.DataFrame({"source": sources, "target": GENES[:120], "weight": rng.normal(size=120)})


@pytest.fixture
def sample():
    return pd.Series(np.random.default_rng(1).normal(size=len(GENES)), GENES, name="s")


def test_an_activity_is_the_regression_on_the_graded_weights(graded, sample):
    found = nca_core.fit(sample, graded.assign(kind="pathway")).activities["s"]
    for name, edges in graded.groupby("source"):
        weights = edges.set_index("target")["weight"]
        weights = (weights / np.sqrt((weights**2).mean())).reindex(GENES, fill_value=0)
        assert found[name] == pytest.approx(np.polyfit(weights, sample, 1)[0], abs=1e-4)


def test_the_unit_of_a_regulators_weights_changes_nothing(graded, sample):
    scaled = graded.assign(weight=graded["weight"] * np.repeat([1e-6, 1, 1e5], 40))
    pd.testing.assert_frame_equal(*(nca_core.fit(sample, it).scores for it in (graded, scaled)))


def test_tidying_keeps_the_largest_of_repeated_weights_and_is_idempotent(graded):
    extra = {"source": "B", "target": ["x", "x", "y", "y", "z"], "weight": [2, 5, 3, -1, np.nan]}
    network = pd.concat([graded, pd.DataFrame(extra)]).assign(confidence=2.0, kind="Gene_set")
    once = tidy_network(network.sample(frac=1, random_state=0))
    assert once.set_index("target")["weight"].fillna(0)[list("xyz")].tolist() == [5, 0, 0]
    pd.testing.assert_frame_equal(tidy_network(once), once)
    pd.testing.assert_frame_equal(as_prior(once).edges(), as_prior(network).edges())


def test_a_pathway_keeps_the_gene_of_its_name_and_a_saved_model_its_kind(graded, sample, tmp_path):
    regulators, pathways = (
        nca_core.fit(sample, it) for it in (graded, graded.assign(kind="pathway"))
    )
    assert (len(regulators.strengths), len(pathways.strengths)) == (119, 120)
    nca_core.save_model(pathways.model, tmp_path / "model.npz")
    model = nca_core.load_model(tmp_path / "model.npz")
    assert model.network.kind == "pathway"
    pd.testing.assert_frame_equal(model.apply(sample).scores, pathways.scores)


def test_a_column_kind_with_other_words_is_not_ours_and_mixed_kinds_are_refused(graded):
    assert as_prior(graded.assign(kind="binding")).kind == "regulator"
    with pytest.raises(InputError, match="mixes pathway, regulator"):
        as_prior(graded.assign(kind=np.repeat(["pathway", "regulator"], 60)))
    with pytest.raises(InputError, match="finite"):
        as_prior(graded.assign(weight=np.inf))


@pytest.mark.parametrize(
    "content",
    [
        "source,target,weight\nA,x,6\nA,y,-2\n",
        "gene,A\nx,0.3\ny,-0.1\n",
        "TF,target,importance,regulation\nA,x,30,1\nA,y,10,-1\n",
        "tf,target,tfmode,likelihood\nA,x,0.5,0.6\nA,y,-1,0.1\n",
        "tf,gene,weight,type\nA,x,3,activation\nA,y,1,repression\n",
        "Regulator\tTarget\tMI\tsign\nA\tx\t0.9\t+\nA\ty\t0.3\t-\n",
    ],
)
def test_each_programs_strengths_count(content, sample, tmp_path):
    (tmp_path / "network.txt").write_text(content)
    network = nca_core.read_network(tmp_path / "network.txt")
    x, y = nca_core.fit(sample.rename({"g1": "x", "g2": "y"}), network).strengths["strength"]
    assert x / y == pytest.approx(-3)


@pytest.mark.parametrize(("name", "kind"), [("KEGG_APOPTOSIS", "gene set"), ("TP53", "regulator")])
def test_sets_that_are_named_in_words_are_gene_sets(name, kind, tmp_path):
    (tmp_path / "sets.gmt").write_text(f"{name}\tabout\tBAX\tFAS\n")
    prior = as_prior(nca_core.read_network(tmp_path / "sets.gmt"))
    assert prior.kind == kind
    assert prior.pattern.sign.all() == (kind == "gene set")


def test_a_small_regulon_is_held_back_and_a_small_gene_set_is_not(sample):
    network = pd.DataFrame({"source": np.repeat(["few", "many"], [10, 200]), "target": GENES[:210]})
    sets, regulons = (
        nca_core.fit(sample, network.assign(kind=kind)).scores["s"]
        for kind in ("gene set", "regulator")
    )
    held = regulons / sets
    assert held["few"] < 0.5 < 1 < held["many"]


def test_a_pathway_keeps_its_published_weights_however_well_the_data_would_fit_others(graded):
    rng = np.random.default_rng(2)
    loadings = graded.pivot(index="target", columns="source", values="weight").fillna(0)
    values = (loadings * rng.uniform(0.3, 3, loadings.shape)) @ rng.normal(size=(3, 20))
    values += rng.normal(0, 0.1, values.shape)
    assert nca_core.fit(values, graded).settings["trust"] > 0
    assert nca_core.fit(values, graded.assign(kind="pathway")).settings["trust"] == 0
