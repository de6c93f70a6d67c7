import anndata
import numpy as np
import pandas as pd
import pytest
from networks import planted
from pandas.testing import assert_frame_equal
from scipy import sparse, special, stats

import nca_core
from nca_core.activity.contrasts import time_course
from nca_core.activity.leads import comparison_names
from nca_core.activity.nulls import against_other_genes
from nca_core.activity.regulons import Regulons
from nca_core.activity.shuffling import WeightCounts, normal_deviates

CHANGED = ["TF0", "TF1"]


def study(seed=0, conditions="AAAABBBB", change=1.0, shared=0.0):
    """40 regulators of 30 targets in 1,500 genes. B raises TF0 and lowers TF1.

    Every regulator also varies between replicates, by `shared`. Gene TFk is regulator k's own.
    """
    rng = np.random.default_rng(seed)
    genes = np.array([f"TF{g}" if g < 30 else f"G{g}" for g in range(1500)])
    strengths = np.zeros((1500, 40))
    for column in strengths.T:
        column[rng.choice(np.arange(30, 1500), 30, replace=False)] = rng.choice([-1, 1], 30)
    sheet = pd.DataFrame({"condition": list(conditions)})
    sheet["sample"] = [f"s{k:02}" for k in sheet.index]
    activities = shared * rng.normal(size=(40, len(sheet)))
    activities[:2] += change * np.outer([1, -1], sheet["condition"] == "B")
    values = strengths @ activities + 0.3 * rng.normal(size=(1500, len(sheet)))
    gene, regulator = np.nonzero(strengths)
    network = pd.DataFrame({"source": [f"TF{r}" for r in regulator], "target": genes[gene]})
    network["weight"] = strengths[gene, regulator]
    return pd.DataFrame(values, genes, sheet["sample"].tolist()), network, sheet


def table_of(values, network, sheet, method="anchored", **options):
    options = {"contrasts": {"b": ["B", "A"]}} | options
    return nca_core.fit(values, network, method, samples=sheet, **options).contrasts


def called(table):
    return sorted(table.loc[table["fdr"] < 0.05, "regulator"])


@pytest.mark.parametrize("method", ["anchored", "isnca"])
def test_planted_regulators_come_first_with_their_size(method):
    table = table_of(*study(), method)
    assert called(table) == sorted(table["regulator"][:2]) == CHANGED
    first = table.set_index("regulator").loc[CHANGED]
    assert first["difference"].tolist() == pytest.approx([1, -1], abs=0.5)
    assert np.sign(first["score"]).tolist() == [1, -1]
    assert table["score"].abs().dropna().is_monotonic_decreasing
    tested = table.dropna(subset="p_value")
    assert ((tested["lower"] * tested["upper"] > 0) == (tested["p_value"] < 0.05)).all()


def test_a_subspace_method_allows_for_the_rank_that_centring_takes():
    assert len(table_of(*study(shared=0.3), "fastnca", prune=True)) == 7


def test_so_does_its_fit_of_each_sample_against_the_controls():
    values, network, sheet = study(shared=0.3)
    options = {"samples": sheet, "control": "A", "prune": True}
    assert len(nca_core.fit(values + 8, network, "fastnca", **options).activities) == 7


def test_a_change_in_all_genes_alike_calls_no_regulator():
    calls = 0
    for seed in range(10):
        values, network, sheet = study(seed, change=0)
        values.iloc[:, 4:] += np.random.default_rng(seed).standard_t(3, (1500, 1))
        calls += bool(called(table_of(values, network, sheet)))
    assert calls <= 2


@pytest.mark.slow
@pytest.mark.parametrize("conditions", ["AABB", "AAABBB" + "C" * 12, "ABBB"])
def test_regulators_that_vary_between_replicates_are_not_called(conditions):
    calls = 0
    for seed in range(10):
        values, network, sheet = study(seed, conditions, change=0, shared=1)
        values.loc[:, (sheet["condition"] == "C").to_numpy()] *= 0.3
        calls += bool(called(table_of(values, network, sheet, ratios=True)))
    assert calls <= 2


def test_a_noisy_group_outside_the_contrast_hides_nothing():
    values, network, sheet = study(conditions="AAABBBCCC")
    values.iloc[:, 6:] += study(conditions="CCC", shared=3)[0].to_numpy()
    assert called(table_of(values, network, sheet, ratios=True)) == CHANGED


def test_pairing_finds_what_the_donors_hide():
    values, network, sheet = study()
    values += np.tile(study(conditions="AAAA", shared=2)[0], 2)
    sheet["donor"] = [1, 2, 3, 4] * 2
    fit = nca_core.fit(values, network, samples=sheet, control="A")
    assert called(fit.contrasts) == CHANGED
    assert fit.replicate_activities.iloc[:, :4].std(axis=1).max() < 0.5
    assert called(table_of(values, network, sheet, adjust=[])) == []
    renamed = sheet.rename(columns={"donor": "origin"})
    assert (
        "'origin' explains" in nca_core.fit(values, network, samples=renamed, control="A").notes[0]
    )


def test_neither_baselines_nor_orders_change_the_table():
    values, network, sheet = study()
    levels = values.add(np.linspace(4, 12, len(values)), axis=0).iloc[::-1, ::-1]
    turned = table_of(levels, network[::-1], sheet[::-1], normalise=False)
    assert_frame_equal(turned, table_of(values, network, sheet), atol=1e-6)


def test_targets_of_unknown_sign_may_move_either_way():
    values, network, sheet = study(change=2)
    table = table_of(values, network[["source", "target"]], sheet, "isnca")
    assert called(table) == CHANGED


def test_the_table_explains_a_copy_and_shows_the_own_transcript():
    values, network, sheet = study()
    copy = network[network["source"] == "TF0"][:20].assign(source="ABSENT")
    values.loc["TF0"] = [0.0] * 4 + [3.0] * 4
    table = table_of(values, pd.concat([network, copy]), sheet).set_index("regulator")
    shown = table.loc[["TF0", "TF1", "ABSENT"]]
    assert shown["explained_by"].tolist() == ["", "", "TF0"]
    assert shown["expressed"].tolist() == [True, True, pd.NA]
    assert shown["n_targets"].tolist() == [30, 30, 20]
    assert table.at["TF0", "own_change"] == pytest.approx(3)
    assert table.index[table["own_fdr"] < 0.05].tolist() == ["TF0"]
    assert np.isnan(table.at["ABSENT", "own_fdr"])


def test_without_replicates_there_is_a_ranking_and_no_p_value():
    values, network, sheet = study(conditions="AB", change=2)
    fit = nca_core.fit(values, network, samples=sheet, control="A")
    assert sorted(fit.contrasts["regulator"][:2]) == CHANGED
    assert fit.contrasts[["p_value", "fdr", "lower"]].isna().all(axis=None)
    assert not fit.contrasts["replicated"].any()
    for notes in (fit.notes, nca_core.fit(values, network).notes):
        assert "cannot show that conditions differ" in notes[-1]


def test_a_time_course_finds_a_passing_change():
    values, network, sheet = study(conditions="AAAAAABBBAAA")
    sheet = sheet.assign(condition="x", time=np.repeat([0, 1, 2, 4], 3))
    fit = nca_core.fit(values, network, samples=sheet)
    assert called(fit.time_course) == sorted(fit.time_course["regulator"][:2]) == CHANGED
    first = fit.time_course.iloc[0]
    own = fit.contrasts.loc[fit.contrasts["regulator"] == first["regulator"], "p_value"]
    assert (first["peak_time"], first["p_value"]) == (2, pytest.approx(3 * own.min()))


def test_a_time_course_peaks_at_the_largest_change_and_not_at_the_surest():
    rows = {"contrast": "x", "regulator": "A", "time": [1, 2, 4, 8], "n_targets": 7}
    rows |= {"difference": [0.1, 0.5, -2.0, 1.0], "p_value": [0.5, 0.001, 0.01, 1e-9]}
    rows |= {"fdr": [0.9, 0.01, 0.2, 1e-7], "lead": [False, False, False, True]}
    table = pd.DataFrame(rows)
    never = table.assign(regulator="B", p_value=0.5, fdr=0.9, lead=False)
    found = time_course(pd.concat([never, table], ignore_index=True))
    shown = ["regulator", "peak_time", "difference", "first_time", "n_targets", "lead"]
    assert found.loc[0, shown].tolist() == ["A", 4, -2, 2, 7, True]
    assert np.isnan(found.at[1, "first_time"]) and not found.at[1, "lead"]


def test_target_changes_are_each_comparisons_own_differences():
    values, network, sheet = study(conditions="AAABBBCCC")
    fit = nca_core.fit(values, network, samples=sheet, control="A", contrasts={"cb": ["C", "B"]})
    means = values.T.groupby(sheet["condition"].to_numpy()).mean().T.loc[fit.target_changes.index]
    assert set(means.index) == set(network["target"])
    names = comparison_names(fit.contrasts)
    assert names.unique().tolist() == fit.target_changes.columns.tolist()
    for name, row in fit.contrasts.groupby(names).first().iterrows():
        expected = means[row["group"]] - means[row["versus"]]
        np.testing.assert_allclose(fit.target_changes[name], expected, atol=0.02)


def test_groups_have_the_p_values_of_their_comparison_in_every_table():
    values, network, sheet = study()
    fit = nca_core.fit(values, network, samples=sheet, control="A", average=True)
    tested, long = fit.contrasts.set_index("regulator"), fit.uncertainty.set_index("regulator")
    for name, table in (("p_value", fit.p_values), ("fdr", fit.fdr)):
        assert table["B"].to_dict() == tested[name].to_dict() == long[name].to_dict()


def test_regulators_with_one_target_take_little_from_the_others_fdr():
    values, network, sheet = study(change=0.3)
    spare = values.index.difference(network["target"])[:600]
    slight = pd.DataFrame({"source": "R" + spare, "target": spare, "weight": 1.0})
    table = table_of(values, pd.concat([network, slight]), sheet)
    plain = stats.false_discovery_control(table["p_value"])
    large = table["regulator"].isin(CHANGED).to_numpy()
    assert (table["fdr"][large] < plain[large] / 3).all()


def gene_test(changes, errors, weights, unsigned):
    regulons = Regulons.of(sparse.csr_array(weights), np.full(weights.shape[1], unsigned))
    direction = np.ones((weights.shape[1], changes.shape[1]))
    return against_other_genes(changes, errors, regulons, direction).z


def test_an_unsigned_regulator_pays_for_its_two_chances():
    rng = np.random.default_rng(0)
    changes, weights = rng.normal(size=(2000, 100)), (rng.random((2000, 200)) < 0.02) * 1.0
    assert 0.04 < (gene_test(changes, None, weights, True) > special.ndtri(0.95)).mean() < 0.06


def test_a_gene_counts_by_its_change_over_the_root_of_its_error():
    rng = np.random.default_rng(0)
    errors, weights = rng.lognormal(size=(2000, 1)), (rng.random((2000, 20)) < 0.05) * 1.0
    statistics = rng.normal(size=(2000, 1))
    expected = np.corrcoef(statistics.T, weights.T)[0, 1:] * np.sqrt(1999)
    found = gene_test(statistics * np.sqrt(errors), errors, weights, False)
    np.testing.assert_allclose(found[:, 0], expected, atol=0.1)


def test_the_contrast_weighs_genes_by_their_errors():
    """Two regulators' targets move alike, but the second one's are far noisier."""
    values, network, sheet = study(change=2)
    noisy = network.loc[network["source"] == "TF1", "target"]
    noise = np.random.default_rng(0).normal(0, 1.5, (len(noisy), 2, 4))
    values.loc[noisy] += (noise - noise.mean(axis=2, keepdims=True)).reshape(-1, 8)
    scores = table_of(values, network, sheet, ratios=True).set_index("regulator")["score"].abs()
    assert scores["TF1"] < 0.7 * scores["TF0"]


def test_gaps_give_the_test_of_the_genes_that_are_left():
    rng = np.random.default_rng(0)
    weights = (rng.random((600, 30)) < 0.1) * rng.lognormal(size=(600, 30))
    changes = np.where(rng.random((600, 3)) < 0.3, np.nan, rng.standard_t(3, (600, 3)))
    found = gene_test(changes, None, weights, False)
    for at, column in enumerate(changes.T):
        seen = ~np.isnan(column)
        alone = gene_test(column[seen, None], None, weights[seen], False)
        far = np.abs(alone[:, 0]) > 1
        np.testing.assert_allclose(found[far, at], alone[far, 0], atol=0.08)


def test_a_published_sheet_needs_no_column_names():
    values, network, sheet = study()
    published = pd.DataFrame({"id": range(8), "dex": sheet["condition"], "run": sheet["sample"]})
    assert_frame_equal(table_of(values, network, published), table_of(values, network, sheet))


def test_a_control_is_known_by_its_name_or_asked_for():
    values, network, sheet = study()
    named = sheet.replace({"A": "siNT", "B": "KO"})
    assert set(table_of(values, network, named, contrasts=None)["versus"]) == {"siNT"}
    with pytest.raises(nca_core.InputError, match="Which condition is the control"):
        table_of(values, network, sheet, contrasts=None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"samples": None}, "need a sample sheet"),
        ({"contrasts": {"ab": ["A", "Bb"]}}, "mean 'B'"),
        ({"contrasts": {"ab": ["A"]}}, "pair"),
        ({"contrasts": {"ab": [["A", "B"], "A"]}}, "pair"),
        ({"contrasts": {"ab": ["A", "a"]}}, "no two different groups"),
        ({"adjust": ["donor"]}, "Unknown column in `adjust`"),
        ({"adjust": "condition"}, "confounded"),
        ({"samples": pd.DataFrame({"sample": ["s1", "x"], "condition": ["A", "B"]})}, "lacks"),
    ],
)
def test_bad_designs_are_refused(options, cause):
    expression, network, _ = planted(samples=4)
    sheet = pd.DataFrame({"sample": expression.columns, "condition": list("AABB")})
    with pytest.raises(nca_core.InputError, match=cause):
        nca_core.fit(expression, network, **{"samples": sheet, "control": "A"} | options)


@pytest.mark.parametrize("weights", [[1], [3, -1, 0.5], [-1] * 12, np.geomspace(1, 0.01, 60)])
def test_the_saddlepoint_tail_is_that_of_real_draws(weights):
    rng = np.random.default_rng(0)
    genes = rng.standard_t(4, 5000) + rng.exponential(size=5000) ** 2
    genes = np.tanh(genes / (8 * genes.std()))
    genes = (genes - genes.mean()) / genes.std()
    sums = rng.choice(genes, (100_000, len(weights))) @ weights / np.linalg.norm(weights)
    column = sparse.csr_array(np.array(weights, float)[:, None])
    counts = WeightCounts(column).among(np.ones(len(weights), bool))[0].repeat(4, axis=0)
    shares = np.array([0.001, 0.01, 0.99, 0.999])
    z = normal_deviates(np.quantile(sums, shares)[None], counts, genes[None])[0]
    excess = np.abs(z) - np.abs(special.ndtri(shares))
    assert excess.max() < 0.2
    assert excess.min() > -0.5


@pytest.mark.parametrize("design", [{"control": "A"}, {"contrasts": {"b": ["B", "A"]}}])
def test_highly_expressed_targets_are_no_activity_when_levels_come_with_a_sheet(design):
    values, network, sheet = study()
    edges = network[network["source"] == "TF5"].set_index("target")["weight"]
    baseline = (
        8 + np.random.default_rng(0).normal(size=1500) + 3 * edges.reindex(values.index).fillna(0)
    )
    fit = nca_core.fit(values.add(baseline, axis=0), network, samples=sheet, **design)
    assert fit.activities.loc["TF5"].abs().max() < 0.3
    assert called(fit.contrasts) == CHANGED
    treated = fit.activities.loc["TF0", sheet["sample"][4:]].mean()
    assert treated == pytest.approx(1 if "control" in design else 0.5, abs=0.15)


def counts_of(values, depth):
    rng = np.random.default_rng(0)
    rates = 2 ** (values.to_numpy().T + rng.normal(size=len(values)))
    counts = rng.poisson(depth * rates / rates.mean()).astype(float)
    return anndata.AnnData(counts, values.T[[]], values[[]])


def test_bulk_counts_in_an_anndata_are_tested_as_their_table_is():
    values, network, sheet = study()
    data = counts_of(values, 300)
    found, expected = (table_of(v, network, sheet) for v in (data, np.log2(data.to_df().T + 1)))
    assert called(found) == CHANGED
    assert_frame_equal(found, expected, atol=1e-3)


def test_single_cells_with_a_sheet_are_ranked_and_never_count_as_replicates():
    values, network, sheet = study(conditions="AB" * 45)
    data = counts_of(values, 0.4)
    fit = nca_core.fit(data, network, samples=sheet, control="A")
    assert fit.activities.shape[1] == 90
    assert sorted(fit.contrasts["regulator"][:2]) == CHANGED
    assert fit.contrasts["p_value"].isna().all() and not fit.contrasts["replicated"].any()
    assert any("fit_cells" in note for note in fit.notes)


@pytest.mark.parametrize("floor", [0.0, 0.3])
def test_genes_without_reads_do_not_make_the_others_look_changed(floor):
    values, network, sheet = study(change=0)
    values += np.outer(np.random.default_rng(1).normal(size=1500), sheet["condition"] == "B")
    shift = floor * np.random.default_rng(2).normal(size=8)
    silent = pd.DataFrame(np.tile(shift, (6000, 1)), columns=values.columns).add_prefix("S", axis=0)
    assert len(called(table_of(pd.concat([values, silent]), network, sheet, ratios=True))) <= 1


def test_a_control_may_be_a_number():
    values, network, sheet = study()
    sheet["condition"] = np.where(sheet["condition"] == "B", 0.5, 0.0)
    assert called(table_of(values, network, sheet, contrasts=None, control=0)) == CHANGED
