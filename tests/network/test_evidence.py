import numpy as np
import pandas as pd
import pytest

from nca_core import InputError
from nca_core.network.evidence import LAYERS, integrate, merge_priors, reference_confidence
from nca_core.studies.perturbations import make_benchmark
from nca_core.studies.prior_weights import cross_validate, fit_weights, layer_scores


def regulon(targets, source="A", **columns):
    names = [f"g{number}" for number in targets]
    return pd.DataFrame({"source": source, "target": names, "weight": np.nan} | columns)


def test_more_papers_give_more_confidence():
    one, none, three = reference_confidence(pd.Series(["11", None, "1;2;3"]))
    assert one == none == 1 < three < 3


def test_each_prior_has_its_weights_say_however_many_targets_it_lists():
    priors = {"few": regulon(range(100)), "many": regulon(range(100, 1700))}
    squares = (
        merge_priors(priors, {"many": 0.5}).groupby("evidence")["confidence"].agg(np.linalg.norm)
    )
    assert squares.tolist() == pytest.approx([1, 0.5], rel=0.02)


def test_agreement_adds_up_and_the_surer_sign_wins():
    priors = {
        "papers": regulon([1, 2, 3], weight=[-1, -1, 1], references="7", evidence="curated"),
        "chip": regulon([1, 4, 5], source="a"),
        "screen": regulon([2, 6, 7], weight=1),
    }
    merged = merge_priors(priors, {"screen": 0.25}).set_index("target")
    relative = merged["confidence"] / merged["confidence"]["g3"]
    assert relative[["g1", "g2", "g4", "g6"]].tolist() == pytest.approx([2, 0.75, 1, 0.25])
    assert merged["weight"].fillna(0).tolist() == [-1, -1, 1, 0, 0, 1, 1]
    assert merged.loc["g1", ["evidence", "references"]].tolist() == ["chip;curated", "7"]
    assert merged["source"].nunique() == 1


def test_a_regulons_grade_survives_the_merge():
    graded = pd.concat(
        [regulon(range(9), "A", confidence="A"), regulon(range(9), "E", confidence="E")]
    )
    means = merge_priors({"graded": graded}).groupby("source")["confidence"].mean()
    assert means["A"] == pytest.approx(4 * means["E"])


@pytest.mark.parametrize(
    ("weights", "message"), [({"other": 1}, "Unknown prior"), ({"chip": 0}, "weight of chip")]
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        merge_priors({"chip": regulon([1])}, weights)


def test_integrated_uses_papers_ranks_and_repeats_and_drops_the_weakest():
    layers = {name: regulon([0], name) for name in LAYERS}
    layers["collectri"] = regulon(range(2000), "A", references=["1;2"] + ["1"] * 1999)
    layers["remap"] = regulon(range(2000), "B")
    layers["literature_chip"] = regulon([1, 0, 0], "C")
    layers["dorothea"] = pd.concat([regulon([0], f"D{g}", weight=-1, confidence=g) for g in "AB"])
    network = integrate(layers).set_index(["source", "target"])
    for source in "ABC":
        assert network["confidence"][source, "g0"] > network["confidence"][source, "g1"]
    assert len(network.loc["A"]) == 2000 > 4 * len(network.loc["B"])
    assert network["weight"].fillna(0)[["DA", "DB"]].tolist() == [-1, 0]


def test_the_fitted_weights_favour_the_layer_that_is_right():
    rng, names = np.random.default_rng(0), [f"R{number}" for number in range(40)]
    layers = {
        name: pd.concat(
            [regulon(rng.choice(1000, 25, replace=False), r, confidence="A") for r in names],
            ignore_index=True,
        )
        for name in LAYERS
    }
    truth = pd.DataFrame({"sample": names, "regulator": names, "sign": 1, "study": names})
    right = pd.crosstab(layers["gtex"]["target"], layers["gtex"]["source"])
    expression = right + rng.normal(size=right.shape)
    benchmark = make_benchmark(expression, layers["collectri"], truth, 1)
    sets = layer_scores(layers, [benchmark] * 2)
    assert fit_weights(sets).idxmax() == "gtex"
    truths = [truth.assign(set=name, study=truth["study"] + name) for name in "ab"]
    table = cross_validate(sets, pd.concat(truths, ignore_index=True))
    assert table["all"]["regulators and studies held out"] > table["all"]["unfitted weights"] + 5
