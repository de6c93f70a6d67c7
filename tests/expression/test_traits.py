"""Slopes and survival: against limma and coxph (limma/make_traits.R), and on planted cohorts."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import nca_core
from nca_core import InputError
from nca_core.activity.nulls import against_replicates
from nca_core.config.settings import load_config
from nca_core.expression.comparisons import (
    contrasts_within,
    plan_comparisons,
    read_design,
    require_matches,
)
from nca_core.expression.differential import gene_tests
from nca_core.expression.survival import martingale_residuals
from nca_core.io.catalogue import BUNDLE

OUTCOME = {"survival": ["months", "died"]}


def stored(name):
    return pd.read_csv(Path(__file__).parent / f"limma/traits_{name}.tsv.gz", sep="\t")


def plan_of(table, contrast, later=False, **stated):
    table = pd.DataFrame(table)
    if "sample" not in table:
        table["sample"] = [f"s{number:03}" for number in table.index]
    contrasts = {"x": contrast}
    sheet = read_design(
        table,
        pd.Index(table["sample"]),
        contrasts=None if later else contrasts,
        checks=[],
        **stated,
    )
    text = pd.read_csv(io.StringIO(sheet.to_csv(index=False)), dtype=str, keep_default_na=False)
    return plan_comparisons(text.assign(time=sheet["time"]), contrasts)


def slopes(plan, values):
    """Of rows x samples, where the samples are in the order of their names."""
    model, weights = plan.contrasts[-1]
    return model.unit_means(values[:, np.argsort(np.argsort(plan.samples))]) @ weights


def noise(samples):
    return np.random.default_rng(0).normal(size=(4, samples))


@pytest.mark.parametrize(
    ("name", "contrast"),
    [
        ("age", {"trait": "age"}),
        ("weighted", {"trait": "age"}),
        ("dose", {"trait": "dose", "log": True}),
        ("grade", {"trait": "grade", "order": ["low", "mid", "high"]}),
        ("within", {"trait": "dose", "within": "b"}),
        ("between", {"trait": "dose", "between": ["b", "a"]}),
    ],
)
def test_slopes_match_limma(name, contrast):
    ignore = [] if name == "weighted" else ["precision"]
    plan = plan_of(stored("sheet"), contrast, adjust=["age"], ignore=ignore)
    found, errors, _ = gene_tests(stored("input")[plan.samples].to_numpy(), plan.contrasts, True)
    assert_allclose(found[:, 0], stored("slopes")[f"{name} slope"], atol=1e-9)
    assert_allclose((found / errors)[:, 0], stored("slopes")[f"{name} t"], rtol=1e-6)


def test_traits_that_are_fitted_together_give_what_each_gives_alone():
    contrasts = {"a": {"trait": "age"}, "g": {"trait": "grade", "order": ["low", "high"]}}
    contrasts |= {"s": OUTCOME, "arms": ["a", "b"]}
    values = stored("input")
    sheet = read_design(stored("sheet"), values.columns, contrasts=contrasts, checks=[])
    plan, values = plan_comparisons(sheet, contrasts), values[sheet["sample"]].to_numpy()
    together = np.stack(gene_tests(values, plan.contrasts, True))
    for at, name in enumerate(plan.labels["contrast"]):
        alone = plan_comparisons(sheet, {name: contrasts[name]}).contrasts
        assert_allclose(np.stack(gene_tests(values, alone, True))[..., 0], together[..., at])


def test_survival_matches_coxph():
    sheet = stored("sheet").dropna(subset="months")
    covariates = pd.get_dummies(sheet[["age", "batch"]]).to_numpy(float)
    time, event = sheet["months"].to_numpy(), sheet["died"].to_numpy(bool)
    residuals = martingale_residuals(time, event, covariates)
    assert_allclose(residuals, stored("residuals")["martingale"], atol=1e-7)

    plan = plan_of(stored("sheet"), OUTCOME, adjust="age", ignore="precision")
    values, expected = stored("input")[plan.samples].to_numpy()[10:], stored("scores")
    assert_allclose(slopes(plan, values) * (residuals @ residuals), expected["score"], atol=1e-5)
    z = against_replicates(values, plan.contrasts, np.full(len(values), 30)).z[:, 0]
    assert np.corrcoef(z, expected["z"])[0, 1] > 0.99
    assert np.abs(z - expected["z"])[expected["z"].abs() < 3].max() < 0.4
    assert "148 samples" in plan.checks[0].text
    assert "2 without a value" in plan.checks[0].text


def test_a_block_without_events_does_not_upset_the_survival_model():
    block = np.repeat([0.0, 1], 10)
    residuals = martingale_residuals(np.arange(20.0) % 10, block == 0, block[:, None])
    alone = martingale_residuals(np.arange(10.0), np.ones(10, bool), np.empty((10, 0)))
    assert_allclose(residuals, [*alone, *np.zeros(10)], atol=1e-6)


@pytest.mark.parametrize("later", [False, True])
def test_survival_columns_may_have_any_names_and_labels(later):
    sheet, values = stored("sheet")[["months", "died"]], noise(150)
    other = pd.DataFrame({"time": sheet["months"], "group": sheet["died"] + 1})
    with pytest.raises(InputError, match="`event: 2`"):
        plan_of(other, {"survival": ["time", "group"]}, later)
    renamed = plan_of(other, {"survival": ["time", "group"], "event": 2}, later)
    assert_allclose(slopes(renamed, values), slopes(plan_of(sheet, OUTCOME), values))


def test_a_dose_of_zero_lies_one_step_below_the_series():
    doses = {"condition": ["control"] * 2 + ["drug"] * 6, "dose": np.repeat([0, 1, 10, 100], 2)}
    plan = plan_of({"dose": doses["dose"]}, {"trait": "dose", "log": True})
    assert_allclose(plan.traits["value"], np.log2(np.repeat([0.1, 1, 10, 100], 2)))
    assert "0 counts as 0.1" in plan.checks[1].text
    held = plan_of(doses, {"trait": "dose", "log": True}, control="control")
    assert held.labels["contrast"].tolist() == ["drug_vs_control", "x"]
    assert_allclose(slopes(held, np.array([[9.0, 9, 0, 0, 1, 1, 2, 2]])), 1 / np.log2(10))


@pytest.mark.parametrize("name", ["donor", "who"])
@pytest.mark.parametrize("kind", ["age", "survival"])
def test_repeated_samples_of_a_donor_count_once(name, kind):
    people = stored("sheet").loc[10:29, ["age", "months", "died"]].reset_index(drop=True)
    contrast, values = OUTCOME if kind == "survival" else {"trait": "age"}, noise(60)
    samples = people.loc[people.index.repeat(3)].rename_axis(name).reset_index()
    samples[name] = "p" + samples[name].astype(str)
    if name == "who":
        with pytest.raises(InputError, match=r"adjust: \{who: donor"):
            plan_of(samples, contrast)
    plan, once = plan_of(samples, contrast, adjust=name), plan_of(people, contrast)
    assert_allclose(slopes(plan, values), slopes(once, values.reshape(4, 20, 3).mean(axis=2)))
    assert plan.contrasts[0].model.df == 18
    assert "count as 20" in plan.checks[0].text


def test_doses_may_change_their_prefix():
    plan = plan_of({"dose": ["0", "100 nM", "1 uM", "10 \u00b5M", "0.1mM"]}, {"trait": "dose"})
    assert_allclose(plan.traits["value"], [0, 1e2, 1e3, 1e4, 1e5])
    assert "counted in nM" in plan.checks[1].text


def test_survival_without_a_name_is_told_from_a_pair_of_conditions():
    table, contrasts = stored("sheet"), OUTCOME
    with pytest.raises(InputError, match="Give the contrast a name"):
        read_design(table, pd.Index(table["sample"]), contrasts=contrasts, checks=[])


def test_a_trait_that_varies_within_donors_is_tested_within_them():
    dose, offsets = np.array([1, 2, 4, 2, 4, 8, 4, 8, 16.0]), np.repeat([0, 50, 90], 3)
    plan = plan_of({"donor": offsets, "dose": dose}, {"trait": "dose"})
    assert_allclose(slopes(plan, (offsets + 2 * dose)[None]), 2)
    assert plan.contrasts[0].model.df == 5


def test_a_donor_in_two_conditions_is_one_replicate_of_its_age():
    ages, values = np.array([31.0, 44, 52, 58, 70]), noise(10)
    table = {"condition": list("aaaaabbbbb"), "donor": list("pqrst") * 2, "age": np.tile(ages, 2)}
    plan, (a, b) = plan_of(table, {"trait": "age"}), np.split(values, 2, axis=1)
    assert_allclose(slopes(plan, values), [stats.linregress(ages, y).slope for y in (a + b) / 2])
    assert plan.contrasts[0].model.df == 3
    plan = plan_of(table, {"trait": "age", "between": ["a", "b"]})
    assert_allclose(slopes(plan, values), [stats.linregress(ages, y).slope for y in a - b])
    assert plan.contrasts[0].model.df == 3
    assert plan.labels.iloc[0, 1:3].tolist() == ["age in a", "age in b"]


def test_samples_without_a_value_are_named_and_left_out():
    cells, values = ["3", "", "5", "unknown", "9", "NA", "4", "12"], noise(8)
    plan, known = plan_of({"size": cells}, {"trait": "size"}), [0, 2, 4, 6, 7]
    expected = [stats.linregress([3, 5, 9, 4, 12], y[known]).slope for y in values]
    assert_allclose(slopes(plan, values), expected)
    assert "3 without a value" in plan.checks[0].text
    assert (plan.checks[1].ok, "'unknown'" in plan.checks[1].text) == (False, True)
    assert plan.traits["sample"].tolist() == [f"s{number:03}" for number in known]


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ({"trait": "agee"}, "Did you mean 'age'"),
        ({"trait": "grade"}, "`order`"),
        ({"trait": "grade", "order": ["G1", "G22"]}, "Did you mean 'G2'"),
        ({"trait": "grade", "order": ["G1", "G1"]}, "different labels"),
        ({"trait": "age", "log": True}, "below 0"),
        ({"trait": "site"}, "confounded.*'batch'"),
        ({"trait": "same"}, "no two different"),
        ({"survival": ["site", "same"]}, "has an event"),
        ({"trait": "age", "within": "tumour"}, "Unknown condition"),
        ({"trait": "age", "logs": True}, "Did you mean 'log'"),
    ],
)
def test_faulty_traits(contrast, message):
    table = {"age": [-1, 4, 9, 2, 7, 5], "grade": ["G1", "G2"] * 3, "same": 0}
    with pytest.raises(InputError, match=message):
        plan_of(table | {"batch": list("xxxyyy"), "site": [1, 1, 1, 2, 2, 2]}, contrast)


def test_each_dataset_gets_the_traits_that_it_has(tmp_path):
    contrasts = {"a": {"trait": "age"}, "s": OUTCOME}
    table = stored("sheet")[["sample", "age"]]
    sheet = read_design(table, pd.Index(table["sample"]), contrasts=contrasts, checks=[])
    assert list(contrasts_within(sheet, contrasts)) == ["a"]
    with pytest.raises(InputError, match=r"contrasts\.s.*'months'"):
        require_matches([sheet], contrasts)
    (file := tmp_path / "any.tsv").touch()
    datasets = {
        "cohort": {"table": str(file), "samples": str(file)},
        "ratios": {"table": str(file)},
    }
    priors = {"p": {"table": str(file)}}
    config = load_config({"datasets": datasets, "priors": priors, "contrasts": contrasts})
    assert config.contrasts == contrasts
    assert [fit[0] for fit in config.contrast_fits()] == ["cohort"]


@pytest.fixture(scope="module")
def cohort():
    """TF0 rises with age, TF1 with the hazard, and TF2 with a batch that holds the older."""
    rng, count = np.random.default_rng(0), 120
    age, hazard = rng.normal(60, 10, count).round(), rng.normal(size=count)
    batch, death = age + rng.normal(0, 8, count) > 60, rng.exponential(np.exp(-hazard))
    sheet = pd.DataFrame({"sample": [f"s{n}" for n in range(count)], "age": age, "site": batch})
    sheet = sheet.assign(months=np.minimum(death, 1), died=death < 1)
    activities = 0.3 * rng.normal(size=(20, count))
    activities[:3] += [0.05 * (age - 60), 0.5 * hazard, batch]
    values = rng.normal(8, 2, (1200, 1)) + 0.4 * rng.normal(size=(1200, count))
    values[:600] += np.repeat(activities, 30, axis=0)
    genes = [f"G{number}" for number in range(1200)]
    network = pd.DataFrame({"source": [f"TF{n // 30}" for n in range(600)], "target": genes[:600]})
    return pd.DataFrame(values, genes, sheet["sample"].tolist()), network.assign(weight=1.0), sheet


def test_a_cohort_needs_no_condition_and_gives_the_planted_regulators(cohort):
    values, network, sheet = cohort
    contrasts = {"age": {"trait": "age"}, "outcome": OUTCOME}

    def called(fit):
        return fit.contrasts.query("fdr < 0.05 and difference > 0").groupby("contrast")["regulator"]

    fit = nca_core.fit(values, network, samples=sheet, contrasts=contrasts, adjust="site")
    assert called(fit).agg(list).to_dict() == {"age": ["TF0"], "outcome": ["TF1"]}
    assert fit.contrasts["difference"][0] == pytest.approx(0.05, rel=0.25)
    shown = fit.replicate_activities[sheet["sample"]].T.set_index(sheet.index)
    assert shown["TF0"].corr(sheet["age"]) > 0.7 > 0.3 > abs(shown["TF2"].corr(sheet["age"]))
    study = nca_core.prepare(values, samples=sheet.sample(frac=1, random_state=0), adjust="site")
    assert_frame_equal(nca_core.fit(study, network, contrasts=contrasts).contrasts, fit.contrasts)
    unadjusted = nca_core.fit(values, network, samples=sheet, contrasts=contrasts)
    assert "TF2" in called(unadjusted).get_group("age").tolist()


@pytest.mark.slow
def test_the_page_on_cohorts_finds_what_it_says(real_data, monkeypatch):
    page = (BUNDLE / "docs/how-to/cohorts.md").read_text()
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    monkeypatch.chdir(real_data / "studies/breast_cohort")
    config = load_config(yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1]))
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {})
    assert names["fit"].leads["regulator"][0] == "E2F1"
    assert any("4 without a value" in check.text for check in names["fit"].checks)
    table = nca_core.fit(names["fit"].study, "collectri", contrasts=config.contrasts).contrasts
    first = table.groupby("contrast").first().loc[["by_grade", "outcome"]]
    assert first["regulator"].tolist() == ["E2F1", "E2F1"]
    assert (first["difference"] > 0).all()
    assert table.query("contrast == 'outcome'")["fdr"].min() > 0.05
