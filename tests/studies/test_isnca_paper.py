"""The ISNCA paper's studies, and that each verdict follows from the numbers."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import nca_core
from nca_core.config.settings import load_config
from nca_core.network.criteria import check_criteria
from nca_core.plots import isnca_paper as plots
from nca_core.studies.isnca_paper import claims_gse13009, toy
from nca_core.studies.isnca_paper.criterion import settles
from nca_core.studies.isnca_paper.enrichment import enrich_removed
from nca_core.studies.isnca_paper.experiments import run_study
from nca_core.studies.isnca_paper.pruning import prune_configurations, removal_rates, size_ranges
from nca_core.studies.isnca_paper.runs import run_published
from nca_core.studies.isnca_paper.systems import make_systems
from nca_core.studies.isnca_paper.tables import GNCA_R, SEQUENTIAL, WHOLE, controls
from nca_core.studies.isnca_paper.verdicts import CRITERIA, StudyTable, judge

SIZE, SEED = 16, 1


@pytest.fixture(scope="module")
def inputs():
    """Two conditions of five times, from a network whose small regulons lie inside large ones."""
    rng = np.random.default_rng(0)
    edges = rng.random((150, 12)) < 0.15
    edges = np.hstack([edges, edges & (rng.random(edges.shape) < 0.4)])
    values = edges * rng.standard_normal(edges.shape) @ rng.standard_normal((24, 10))
    genes = [f"G{number}" for number in range(150)]
    columns = pd.DataFrame({"column": list("abcdefghij"), "condition": np.repeat(["X", "Y"], 5)})
    return {
        "log_ratios": pd.DataFrame(
            values + 0.05 * rng.standard_normal(values.shape), genes, columns["column"]
        ),
        "columns": columns,
        "passes": pd.DataFrame({"X": True, "Y": np.arange(150) < 120}, genes),
        "network": pd.DataFrame(edges.astype(int), genes).add_prefix("R"),
    }


@pytest.fixture(scope="module")
def systems(inputs):
    return make_systems(**inputs)


def verdicts(*evidence):
    return judge(evidence).query("data != ''").set_index("claim")["verdict"]


def verdict_on(words, *evidence):
    return verdicts(*evidence).filter(like=words).item()


def test_the_toy_networks_are_the_papers():
    first, second = (net.instance(SEED, 0, 3) for net in (toy.COMPLIANT, toy.EXAMPLE_1))
    assert (first.values.shape, first.pattern.n_edges) == ((4, 3), 6)
    assert check_criteria(first.pattern, 3, subspace=True).compliant
    assert not check_criteria(second.pattern, 3, subspace=True).compliant
    blocks = [second.pattern.select(part)[0] for part in second.parts]
    assert [block.matrix(np.ones(block.n_edges)).toarray().tolist() for block in blocks] == [
        [[1, 1], [1, 0], [0, 1], [1, 0], [0, 1], [0, 1]],
        [[1, 0], [1, 1], [1, 0], [0, 1]],
    ]


def test_a_toy_instance_does_not_depend_on_their_number():
    few, more = toy.run_toys(SEED, 2, 3), toy.run_toys(SEED, 3, 3)
    for part, whole in zip(few, more, strict=True):
        assert_frame_equal(part, whole[whole["instance"] < 2], check_exact=True)
    assert all((fits["error"][fits["method"] == SEQUENTIAL] < 1e-5).all() for fits in more[:2])


def test_the_first_round_is_the_fit_of_independent_parts(systems):
    case = next(systems[0].configurations(SIZE, SEED, [0])).case
    linked, independent = (run_published(case, "gnca_r", d)[0] for d in ((0.5, 1), (0, 0)))
    assert independent["error"] == pytest.approx(linked["round_1"], rel=1e-3)
    assert linked["error"] < linked["round_1"]


def test_each_condition_has_its_own_genes_and_times(systems):
    assert [system.values.shape[1] for system in systems] == [5, 5]
    assert [max(int(g[1:]) for g in s.prior.targets) >= 120 for s in systems] == [True, False]


@pytest.mark.parametrize("size", [3, SIZE, 64])
def test_configurations_differ_and_have_two_compliant_parts(systems, size):
    drawn = list(systems[0].configurations(size, SEED, range(20)))
    assert len({tuple(configuration.regulators) for configuration in drawn}) > 15
    most = int(0.8 * sum(map(len, systems[0].parts)))
    for case in (configuration.case for configuration in drawn):
        assert sorted(np.concatenate(case.parts)) == list(range(min(size, most)))
        for part in case.parts:
            assert len(part)
            assert check_criteria(case.pattern.select(part)[0], 5).compliant


def test_a_compliant_network_is_halved(inputs):
    system, _ = make_systems(**inputs | {"network": inputs["network"].iloc[:, :6]})
    assert [len(part) for part in system.parts] == [3, 3]


def test_what_cannot_be_studied_is_refused_by_name(inputs):
    for change, message in [
        ({"conditions": ["Z"]}, "conditions: 'Z'"),
        ({"columns": inputs["columns"].assign(condition=list("abcdefghij"))}, "time course"),
        ({"passes": inputs["passes"].assign(Y=False)}, "No gene passes.*condition Y"),
        ({"network": inputs["network"].iloc[:, :3]}, "hold 3 regulators"),
    ]:
        with pytest.raises(nca_core.InputError, match=message):
            make_systems(**inputs | change)


@pytest.mark.parametrize(
    ("study", "settings"),
    [
        ("fits", {}),
        ("schedules", {"first": [1], "later": [], "rounds": 5}),
        ("sharing", {"regulators": 2}),
    ],
)
def test_chunks_do_not_change_a_study(systems, study, settings):
    def run(*chunks):
        table = pd.concat(run_study(study, settings, systems, SIZE, SEED, c, 3) for c in chunks)
        return table.sort_values(["condition", "configuration"], kind="stable", ignore_index=True)

    assert_frame_equal(run([0, 1]), run([0], [1]), check_exact=True)


@pytest.mark.slow
def test_the_control_tells_a_true_network_from_a_shuffled_one(systems):
    fits = run_study("fits", {}, systems[:1], SIZE, SEED, range(16), 3)
    medians = controls(fits).groupby("method")[["linked", "shuffled"]].median()
    assert (medians["linked"] < medians["shuffled"]).all()
    assert verdict_on("Control", StudyTable(fits, "fits", "d", "p")) == "reproduced"
    swapped = fits.replace({"network": {"prior": "shuffled", "shuffled": "prior"}})
    assert verdict_on("Control", StudyTable(swapped, "fits", "d", "p")) == "not reproduced"


def test_the_verdicts_on_delta_follow_the_curves(systems):
    def on_delta(rows):
        return verdicts(StudyTable(rows, "schedules", "d", "p")).tolist()

    settings = {"first": [1], "later": [0.2, 3], "rounds": 8}
    rows = run_study("schedules", settings, systems[:1], SIZE, SEED, range(2), 3)
    assert rows["diverged"].tolist() == (rows["later"] == 3).tolist()
    assert on_delta(rows) == ["reproduced"] * 3
    assert on_delta(rows.replace({"later": {1: 3, 3: 1}}))[:2] == ["not reproduced"] * 2
    assert on_delta(rows[(rows["later"] == 1) & (rows["first"] == 0.5)]) == ["not run"] * 3


def test_pruning_tables_agree_with_the_criteria(inputs, systems):
    members, sizes = prune_configurations(systems[:1], SIZE, SEED, 10)
    network, kept_edges = inputs["network"], []
    for _, rows in members.groupby("configuration"):
        kept = network[rows["regulator"][~rows["removed"]]]
        assert nca_core.check_network(kept, 5).compliant
        assert not nca_core.check_network(network[rows["regulator"]], 5).compliant
        kept_edges.append(kept.to_numpy().sum())
    edges = size_ranges(sizes).set_index("count").loc["edges"]
    assert (edges["pruned_min"], edges["pruned_max"]) == (min(kept_edges), max(kept_edges))
    rates = removal_rates(members).set_index("regulator")["percent_removed"]
    assert rates.to_dict() == pytest.approx(
        (100 * members.groupby("regulator")["removed"].mean()).to_dict()
    )


def test_enrichment_is_fishers_exact_test_against_the_measured_genes(inputs, systems):
    network, rng = inputs["network"], np.random.default_rng(2)
    measured = pd.Index([*network.index, *(f"other{number}" for number in range(200))])
    targets = set(network.index[network["R3"] == 1])
    sets = {f"random {n}": list(rng.choice(measured, 30, replace=False)) for n in range(8)}
    sets["planted"] = sorted(targets)[:10]
    given = {name: [*genes, genes[0].lower(), "unmeasured"] for name, genes in sets.items()}
    rates = pd.DataFrame({"condition": "X", "regulator": ["R3", "R4"], "percent_removed": [70, 69]})

    table = enrich_removed(systems[:1], rates, measured, given | {"small": ["G1"]}, 70, 5)
    assert table["gene_set"].iloc[0] == "planted"
    assert sorted(table["gene_set"]) == sorted(sets)
    for name, p in zip(table["gene_set"], table["p"], strict=True):
        counts = pd.crosstab(measured.isin(targets), measured.isin(sets[name]))
        assert p == pytest.approx(stats.fisher_exact(counts, alternative="greater").pvalue)
    assert table["fdr"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))
    assert table["fdr"].iloc[0] < table["fdr_within_network"].iloc[0]
    assert (enrich_removed(systems[:1], rates, measured, given, 100, 5)["p"] == 1).all()
    with pytest.raises(nca_core.InputError, match="another species"):
        enrich_removed(systems, rates, measured, {"ids": list("123456")}, 70, 5)


def test_without_evidence_no_claim_is_run():
    assert judge([])["verdict"].tolist() == ["not run"] * sum(c.always_listed for c in CRITERIA)


def test_figure_2_is_reproduced_by_numbers_like_the_papers():
    def fits(isnca, whole):
        rows = [{"method": GNCA_R, "error": e, "round_1": 1, "round_2": e} for e in isnca]
        return pd.DataFrame(rows + [{"method": WHOLE, "error": e} for e in whole])

    low, high = np.linspace(0, 0.044, 100), np.linspace(0.02, 0.06, 100)
    assert set(verdicts(StudyTable(fits(low, high), "figure2", "d"))) == {"reproduced"}
    swapped = verdicts(StudyTable(fits(high, low), "figure2", "d"))
    assert swapped.tolist()[:3] == ["not reproduced"] * 3


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([9, 3, 1.2, 1], ("m: round 3", True)),
        ([9, 5, 3, 1], ("m: round 4", False)),
        ([9, 1, np.nan, np.nan], ("m: round 2", True)),
        ([1, 9, 9, 9], ("m: the error rose", False)),
    ],
)
def test_settling(curve, expected):
    row = {"method": "m"} | {f"round_{count}": error for count, error in enumerate(curve, 1)}
    assert settles(pd.DataFrame([row]), {"m": 3}) == expected


def test_only_gse13009_is_held_to_the_papers_own_numbers():
    paper = claims_gse13009.PERCENT_REMOVED["EGF"]
    rates = pd.DataFrame(
        {"condition": "EGF", "regulator": list(paper), "percent_removed": list(paper.values())}
    )
    assert verdicts(StudyTable(rates, "table2", "d", "p")).filter(like="GSE13009").empty
    assert verdict_on("GSE13009", StudyTable(rates, "table2", "d", "p", True)) == "reproduced"
    for other in (rates.assign(percent_removed=50), rates[:5]):
        assert (
            verdict_on("GSE13009", StudyTable(other, "table2", "d", "p", True)) == "not reproduced"
        )


def test_the_config_pairs_datasets_with_priors():
    def pairs(priors=("a", "b"), **keys):
        config = load_config(
            {
                "datasets": {"real": {"geo": "GSE1"}, "made": {"simulate": {}}},
                "priors": {"own": {"simulated": "made"}}
                | {p: {"source": "tfacts"} for p in priors},
                "studies": {"isnca_paper": keys},
            }
        )
        return config.studies.isnca_paper.pairs(config.datasets, config.priors)

    assert pairs() == {"real": ["a", "b"]}
    assert pairs(datasets=[]) == {}
    assert pairs(datasets=["made"]) == {"made": ["own", "a", "b"]}
    for keys, message in [
        ({"datasets": ["rael"]}, "Did you mean 'real'"),
        ({"conditions": {"made": ["A"]}}, "conditions: 'made'"),
        ({"priors": ()}, "no prior for the dataset real"),
    ]:
        with pytest.raises(nca_core.InputError, match=message):
            pairs(**keys)


def test_a_run_without_the_papers_own_data_says_so():
    rates = pd.DataFrame({"condition": ["EGF"], "regulator": "FOS", "percent_removed": 80})

    def caveats(data, accession):
        claims = judge([StudyTable(rates, "table2", data, "p", accession=accession)])
        return claims.set_index("claim")["caveat"]

    for other in (caveats("tgfb", "GSE17708"), caveats("mcf7 (simulated)", "GSE13009")):
        assert "GSE13009, was not used" in other.filter(like="Tables 2 and 3").item()
        assert set(other.filter(like="Figure 2")) == {""}
    assert set(caveats("mcf7", "GSE13009")) == {""}


def test_only_our_own_checks_are_controls():
    claims = judge([])
    assert claims["claim"].is_unique
    is_ours = claims["paper_value"] == "not tested in the paper"
    assert is_ours.any()
    assert claims["kind"].tolist() == np.where(is_ours, "control", "claim").tolist()


def lettered(figure):
    return {panel.texts[0].get_text(): panel for panel in figure.axes}


def test_a_toy_claim_names_the_papers_panel_and_ours_shows_the_same():
    shows = {"b": "Mean and standard", "c": "Distribution", "d": "Mean and SD by round"}
    by_figure = {2: shows, 3: {"b": shows["d"], "c": shows["b"], "d": shows["c"]}}
    for (number, titles), fits in zip(by_figure.items(), toy.run_toys(SEED, 3, 3), strict=False):
        panels = lettered(plots.plot_toy(fits, number))
        assert all(panels[letter].get_title().startswith(t) for letter, t in titles.items())
        file = f"study/simulated_figure{number}.png"
        claims = judge([StudyTable(fits, f"figure{number}", "d", figure=file)]).query("data != ''")
        assert set(claims["figure"]) == {file}
        assert claims["panel"].tolist() == [claim[len("Figure 2")] for claim in claims["claim"]]


def test_a_measured_claim_names_its_own_conditions_panel(systems):
    fits = run_study("fits", {}, systems, SIZE, SEED, range(2), 3)
    claims = judge([StudyTable(fits, "fits", "d", "p", figure="d/p/figure4.png")])
    drawn = {
        "d/p/figure4.png": lettered(plots.plot_errors(fits, "d", "p")),
        "d/p/controls.png": lettered(plots.plot_controls(controls(fits), "d", "p")),
    }
    for claim in claims.query("data != ''").itertuples():
        panel = drawn[claim.figure][claim.panel]
        assert panel.figure.get_suptitle().startswith(claim.data)
        assert (panel.get_xlabel() == "Round") == (
            "settles" in claim.claim or "conv" in claim.claim
        )
    assert claims["panel"][claims["claim"].str.contains("mean error settles")].tolist() == [
        "c",
        "d",
    ]
    assert set(claims["figure"][claims["kind"] == "control"]) == {"d/p/controls.png"}


def test_former_symbols_are_translated_only_for_a_stated_species(real_data, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    ratios = nca_core.read_expression(real_data / "tables/tgfb_time_course/log2_ratios.tsv.gz")
    network = nca_core.read_network(real_data / "mirror/Catalogues_2012-08-09_UTF8.txt")
    columns = pd.DataFrame({"column": ratios.columns, "condition": "all"})
    as_spelled, translated = (
        make_systems(ratios, columns, None, network, species=species)[0]
        for species in (None, "human")
    )
    common = set(ratios.index.str.upper()) & set(network["target"].str.upper())
    assert set(as_spelled.prior.targets.str.upper()) == common
    assert len(translated.prior.targets) > len(common)


def test_a_prior_of_other_genes_is_refused(inputs):
    with pytest.raises(nca_core.InputError, match="0 of the network's"):
        make_systems(**inputs | {"network": inputs["network"].add_prefix("other", axis=0)})
