"""The report as a reader uses it, held against the simulated tables that it was made from."""

import shutil

import numpy as np
import pandas as pd
import pytest
from fit_folders import TARGETS, saved, simulated_tables
from page_reading import (
    expect,
    plot_titled,
    regulator_address,
    rows_in,
    search,
    three_digits,
    traces,
)
from scipy import stats

from nca_core.checks import Check
from nca_core.claims import Claim, claims_table
from nca_core.io.output import write_table
from nca_core.plots.style import new_figure, save_figure
from nca_core.plots.tables import rows_of
from nca_core.report import targets
from nca_core.report.outputs import Output

pytestmark = pytest.mark.slow
WIDTHS = pytest.mark.parametrize("width", [1300, 375], ids=["desktop", "phone"])
MARKUP = ["<img src=x onerror=alert(1)>", "</script><b>x", "<a href='//x'>&amp;", "%{x} $a^$"]
TYPES = ["B cells", "CD14+ Monocytes", "CD4 T cells", "club cells"]


def cell_tables():
    """Four types. TF5 has no measured target in the second."""
    parts = {kind: simulated_tables(seed=seed) for seed, kind in enumerate(TYPES)}
    fit, study = parts[TYPES[0]]

    def stacked(side, name):
        tables = {kind: each[side][name] for kind, each in parts.items()}
        return pd.concat(tables, names=["cell_type", None]).reset_index(0).reset_index(drop=True)

    def beside(name):
        return pd.concat([t[name].add_prefix(f"{k}: ") for k, (t, _) in parts.items()], axis=1)

    contrasts, samples = stacked(0, "contrasts"), stacked(1, "samples")
    activities = beside("replicate_activities")
    activities.loc["TF5", activities.columns.str.startswith(TYPES[1])] = np.nan
    sums = samples[["cell_type", "sample"]].assign(cells=samples.index + 10, used=True)
    for name in ("sample", "group", "reference"):
        samples[name] = samples["cell_type"] + ": " + samples[name]
    fit = fit | {
        "contrasts": contrasts.query("regulator != 'TF5' or cell_type != @TYPES[1]"),
        "markers": contrasts.drop(columns=["contrast", "group", "versus", "time"]),
        "replicate_activities": activities,
        "target_changes": beside("target_changes"),
        "marker_changes": -beside("target_changes").set_axis(TYPES, axis=1),
    }
    return fit, study | {"samples": samples, "sums": sums}


@WIDTHS
def test_leads_come_first_and_every_number_is_the_tables_rounded_once(tmp_path, visit, width):
    fit, study = simulated_tables()
    truth = fit["contrasts"].set_index("regulator")
    fit["contrasts"].loc[fit["contrasts"]["regulator"] == "TF17", "fdr"] = 0.1453
    page = visit(saved(tmp_path, (fit, study)), width)
    expect(page.locator(".leads li > b")).to_have_text(["TF0 / TF3", "TF1"])
    follower = page.locator(".leads li").first.get_by_role("link", name="TF2", include_hidden=True)
    expect(follower).to_be_hidden()
    page.get_by_text("1 follower").click()
    expect(follower).to_be_visible()
    bars = plot_titled(page.locator("main"), "The first regulators").locator(".ytick")
    assert [name[-3:] for name in bars.all_text_contents()[:4]] == ["TF0", "TF3", "TF2", "TF1"]

    ranking = page.locator(".ranking")
    columns = {"FDR": "fdr", "Score": "score", "Own transcript": "own_change", "Own FDR": "own_fdr"}
    for row in rows_in(ranking):
        name = row["Regulator"].split()[0]
        for title, column in columns.items():
            expected = 0.1453 if (name, column) == ("TF17", "fdr") else truth.at[name, column]
            assert float(row[title]) == three_digits(expected)
    assert [row["FDR"] for row in search(ranking, "tf17")] == ["0.145"]
    search(ranking, "absent")
    note = ranking.get_by_text("no measured target").locator("visible=true")
    assert note.bounding_box()["x"] < width - 50

    changed = truth[truth["own_fdr"] < 0.05].sort_values("own_change", key=abs, ascending=False)
    assert [row["Regulator"].split()[0] for row in rows_in(page.locator(".own"))] == list(
        changed.index[:5]
    )
    expect(page.locator(".own")).to_contain_text(f"5 of the {len(changed)} transcripts")


def test_own_transcripts_say_whether_the_targets_agree(tmp_path, visit):
    fit, study = simulated_tables()
    table = fit["contrasts"]
    table["own_change"] = table["regulator"].map({"TF9": 5.6, "TF0": 3, "TF1": 2}).fillna(0)
    table["own_fdr"] = np.where(table["own_change"] > 0, 1e-9, 1)
    rows = rows_in(visit(saved(tmp_path, (fit, study))).locator(".own"))
    said = [(row["Regulator"], row["Its targets"].split(" (")[0]) for row in rows]
    assert said == [("TF9", "no clear change"), ("TF0", "agree"), ("TF1", "moved the other way")]


def test_back_reload_and_a_sent_link_keep_the_view(tmp_path, visit):
    path = saved(tmp_path, cell_tables())
    page, label = visit(path), "CD14+ Monocytes: treated vs control"
    question, dialog = page.locator(".question").first, page.get_by_role("dialog")

    def shows(wanted):
        expect(question.locator("select[name=comparison]")).to_have_value(wanted)
        for words in (".found", ".ranking h3", ".own h3"):
            expect(question.locator(words)).to_contain_text(wanted)

    first = question.locator("select[name=comparison]").input_value()
    question.locator("select[name=comparison]").select_option(label)
    question.locator(".leads").get_by_role("link", name="TF1").click()
    expect(dialog).to_contain_text(f"In {label}, TF1 has rank 5 and is a lead.")
    link = page.evaluate("location.hash")
    page.evaluate("history.back()")
    expect(dialog).to_be_hidden()
    shows(label)
    page.evaluate("history.back()")
    shows(first)
    page.evaluate("history.forward()")
    shows(label)
    page.reload()
    shows(label)
    visit(path, address=link)
    expect(dialog.locator("h2")).to_have_text("TF1")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Methods, for a paper").click()
    shows(label)
    expect(page.locator("#methods h2")).to_be_in_viewport()
    assert "regulator" not in page.evaluate("location.hash")


def test_a_cell_type_has_its_own_targets_cells_and_markers(tmp_path, visit):
    fit, study = cell_tables()
    label = "CD14+ Monocytes: treated vs control"
    page = visit(saved(tmp_path, (fit, study)), address=regulator_address("TF0", label))
    dialog = page.get_by_role("dialog")
    edges = fit["edges"].query("source == 'TF0'").set_index("target")["strength"]
    changes = fit["target_changes"]["CD14+ Monocytes: treated"][edges.index]
    support = (edges.round(2) * changes.round(2)).sort_values(ascending=False)
    rows = rows_in(dialog.locator(".targets"))
    assert [row["Target"] for row in rows] == list(support.index[:10])
    assert [float(row["Log2 change"]) for row in rows] == list(changes[support.index[:10]].round(2))
    expect(dialog.locator(".targets")).to_contain_text(f"All {TARGETS} measured targets")
    assert support.index[-1] in [
        r["Target"] for r in search(dialog.locator(".targets"), support.index[-1])
    ]
    expect(dialog.locator(".targets tbody tr").first).to_contain_text("and 2 more")
    drawn = [x for trace in traces(dialog, "in each sample")[:2] for x in trace["x"]]
    own = fit["replicate_activities"].loc["TF0"].filter(like="CD14+")
    assert drawn == [three_digits(value) for value in own]
    config = plot_titled(dialog, "Targets of").evaluate(
        "plot => plot._context.toImageButtonOptions"
    )
    assert config["filename"].startswith("Targets_of_TF0_in_CD14+_Monocytes_treated_vs_control")

    page.evaluate("to => location.hash = to", regulator_address("TF5", label))
    expect(dialog.locator(".found")).to_contain_text("no measured target in CD14+ Monocytes")
    expect(dialog.locator(".plot")).to_have_count(0)
    expect(dialog).not_to_contain_text("full tables")
    page.evaluate(
        "to => location.hash = to", regulator_address("TF0", "B cells: treated vs control")
    )
    expect(dialog.locator(".found")).to_contain_text("B cells")
    dialog.get_by_role("button", name="Close").click()

    contrasts, markers = page.locator(".question").all()
    cells = study["sums"].query("cell_type == 'B cells'")["cells"].to_numpy()
    behind = f"3 samples ({cells[3:].sum()} cells) against 3 samples ({cells[:3].sum()} cells)"
    expect(contrasts.locator(".overview tbody tr").first).to_contain_text(behind)
    markers.get_by_role("link", name="B cells vs the other types", exact=True).click()
    expect(markers.locator(".reading")).to_contain_text(
        f"6 samples ({cells.sum()} cells) against 3"
    )
    markers.locator(".leads").get_by_role("link", name="TF0").click()
    [row, *_] = rows_in(dialog.locator(".targets"))
    assert float(row["Log2 change"]) == round(fit["marker_changes"].at[row["Target"], "B cells"], 2)


def test_targets_that_the_page_cannot_hold_are_counted(tmp_path, visit, monkeypatch):
    monkeypatch.setattr(targets, "MOST_EDGES", 100)
    address = regulator_address("TF20", "treated vs control")
    page = visit(saved(tmp_path, simulated_tables()), address=address)
    expect(page.locator("dialog .targets")).to_contain_text(f"holds 20 of its {TARGETS} targets")


@WIDTHS
def test_a_time_course_gives_the_peak_and_first_time_of_its_table(tmp_path, visit, width):
    made_up = [Check("simulated", True, "It is made up.")]
    fit, study = simulated_tables(conditions=["A"], times=[1, 2, 4], checks=made_up)
    course = {"regulator": ["TF7", "TF0"], "peak_time": [1.0, 4.0], "first_time": [np.nan, 2.0]}
    course |= {"difference": 1.0, "n_targets": [1, 40], "fdr": 0.01, "lead": [False, True]}
    fit["time_course"] = pd.DataFrame({"contrast": "A_vs_control", **course})
    page = visit(saved(tmp_path, (fit, study)), width)
    lead, thin = rows_in(page.locator(".course"))
    assert (lead["Regulator"][:3], lead["First (h)"], lead["Peak (h)"]) == ("TF0", "2", "4")
    assert thin["First (h)"] == "" and "few targets" in thin["Regulator"] + thin["Notes"]
    page.locator(".course").get_by_role("link", name="TF0").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("In A 4h vs control, TF0 has rank 1 and")
    expect(dialog.locator(".gtitle")).to_have_count(3)
    assert all("TF0" in title for title in dialog.locator(".gtitle").all_text_contents())
    assert all("simulated" in title for title in page.locator(".gtitle").all_text_contents())
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")


def test_one_regulator_across_priors_and_datasets_and_pathways_beside_it(tmp_path, visit):
    fit, study = simulated_tables()
    other, _ = simulated_tables(seed=1)
    other["contrasts"][["difference", "score"]] *= -1
    sets, _ = simulated_tables([f"Path{n}" for n in range(6)])
    sets["summary"].loc[1] = "kind", "pathway"
    sets["contrasts"] = sets["contrasts"].drop(columns=["own_change", "own_fdr", "expressed"])
    # The first pathway is the first regulator's targets, and all of them move its way.
    own = fit["edges"].query("source == 'TF0'")
    sets["edges"].loc[: TARGETS - 1, ["target", "strength"]] = own[["target", "strength"]]
    sets["target_changes"].loc[own["target"], "treated"] = np.sign(own["strength"]).to_numpy()
    fits = [(sets, study, "data", "sets"), (fit, study, "data", "prior")]
    fits += [(other, study, "data", "second"), (*simulated_tables(seed=2), "more", "prior")]
    page = visit(saved(tmp_path, *fits))
    question = page.locator(".question").first
    first = rows_in(question.locator(".sets"))[0]
    assert first["Pathway"] == "Path0" and first["Carried by"].startswith("TF0 100% (40 genes)")

    question.locator(".leads").get_by_role("link", name="TF0").click()
    elsewhere = page.locator("dialog .elsewhere")
    expect(elsewhere).to_contain_text("up with prior/method; down with second/method")
    shown = [(r["Comparison"][:4], r["Prior and method"], r["Score"]) for r in rows_in(elsewhere)]
    assert shown == [
        ("data", "prior/method", "9"),
        ("data", "second/method", "-9"),
        ("more", "prior/method", "9"),
    ]
    page.keyboard.press("Escape")
    question.locator("select[name=fit]").select_option("sets/method")
    expect(question.locator(".ranking h3")).to_have_text("Every pathway in treated vs control")
    assert not [title for title in rows_in(question.locator(".ranking"))[0] if "Own" in title]
    expect(question.locator(".own")).to_have_count(0)


def test_traits_survival_and_trajectories_are_drawn_from_their_tables(tmp_path, visit):
    fit, study = simulated_tables(conditions=["age", "survival", "pseudotime"], replicates=10)
    contrasts, names, rng = fit["contrasts"], study["samples"]["sample"], np.random.default_rng(0)
    contrasts["contrast"] = contrasts["group"]
    contrasts["versus"] = np.where(contrasts["group"] == "survival", "per event", "per unit")
    values = pd.DataFrame({"sample": names, "value": rng.integers(1, 20, 40) * 1.0, "label": ""})
    age = values[5:].assign(contrast="age", group="age", event=np.nan, per="unit")
    deaths = values.assign(contrast="survival", group="survival", per="event")
    deaths["event"] = rng.integers(0, 2, 40)
    bins = pd.MultiIndex.from_product([["TF0", "TF1"], [0.1, 0.5, 0.9]]).to_frame(False)
    along = bins.set_axis(["regulator", "position"], axis=1).assign(contrast="pseudotime", cells=9)
    fit |= {
        "traits": pd.concat([age, deaths]),
        "trajectories": along.assign(activity=[1.0, 2, 6, 3, 2, 1]),
    }
    page = visit(saved(tmp_path, (fit, study)), address="#data.comparison=age")
    chosen, activity = page.locator(".chosen"), fit["replicate_activities"].loc["TF0"]

    expect(chosen).to_contain_text(
        "activity rises with age. A change is for one unit. It rests on 35"
    )
    points, line = traces(chosen, "TF0 against age")
    expected = zip(age["value"], map(three_digits, activity[age["sample"]]), strict=True)
    assert sorted(zip(points["x"], points["y"], strict=True)) == sorted(expected)
    slope = contrasts.query("contrast == 'age' and regulator == 'TF0'")["difference"].item()
    assert np.polyfit(line["x"], line["y"], 1)[0] == pytest.approx(slope, rel=0.01)

    page.locator("select[name=comparison]").select_option("survival")
    expect(chosen).to_contain_text(f"40 samples with {deaths['event'].sum()} events")
    is_high = (activity > activity.median()).to_numpy()
    curves = traces(chosen, "Survival by the activity of TF0")[:2]
    for curve, half in zip(curves, (deaths[is_high], deaths[~is_high]), strict=True):
        data = stats.CensoredData.right_censored(half["value"], half["event"] == 0)
        drawn = pd.Series(curve["y"], curve["x"]).groupby(level=0).last()
        np.testing.assert_allclose(drawn, stats.ecdf(data).sf.evaluate(drawn.index), atol=1e-12)

    page.locator("select[name=comparison]").select_option("pseudotime")
    assert traces(chosen, "Activity along pseudotime")[0]["z"] == [[-2, -1, 3], [1, 0, -1]]


def test_a_search_finds_the_phrase_and_the_datas_own_symbols(tmp_path, visit):
    conditions = [*TYPES, *(f"drug{n}" for n in range(196))]
    fit, study = simulated_tables(["TP53", *(f"TF{n}" for n in range(1, 9))], conditions)
    fit["translation"] = pd.DataFrame({"target": ["TP53"], "outcome": "translated", "ids": "Trp53"})
    page = visit(saved(tmp_path, (fit, study)))
    for words in ("trp53", "p53"):
        found = search(page.locator(".ranking"), words)
        assert [row["Regulator"] for row in found] == ["TP53 (Trp53)"]
    found = search(page.locator(".overview"), "B cells")
    assert [row["Comparison"].split(" vs")[0] for row in found] == ["B cells"]
    expect(page.locator(".all .ytick text")).to_have_count(200)
    search(page.locator(".overview"), "drug195")
    page.get_by_role("link", name="drug195 vs control").click()
    expect(page.locator(".found")).to_contain_text("In drug195 vs control,")


@WIDTHS
def test_a_claim_has_one_row_with_its_verdict_on_each_dataset(tmp_path, visit, width):
    def claim(name, data, holds, **more):
        caveat = "The paper's own data, GSE13009, was not used."
        return Claim("A paper", name, "low", "0.3", data, "lower", holds, caveat=caveat, **more)

    save_figure(new_figure(2, 2), pd.DataFrame({"x": [1]}), tmp_path / "figure4.png")
    claims = [claim("Always", data, True) for data in "abc"]
    claims += [
        claim("Mixed", "a", True),
        claim("Mixed", "b", False, figure="figure4.png", panel="b"),
    ]
    claims += [claim("Never", "a", False), claim("Shuffled", "a", True, kind="control")]
    outputs = [
        Output(f"{tmp_path}/figure4.png", "studies", g, "Figure 4", "") for g in ("One", "Two")
    ]
    rows = rows_of({"claims": claims_table(claims)}, "claims")
    page = visit(saved(tmp_path, claims=rows, outputs=outputs), width)
    section = page.locator("#claims")
    expect(section.get_by_text("GSE13009")).to_have_count(1)
    expect(section.locator(".found")).to_have_text(
        "Of 3 claims: 1 reproduced on every dataset tried, 1 on some datasets only and 1 not "
        "reproduced."
    )
    for words, names in {"not reproduced": "MN", "reproduced": "AM", "": "AMN"}.items():
        assert "".join(row["Claim"][0] for row in search(section, words)) == names
    expect(section.locator(".claims").last).to_contain_text("passed")
    section.get_by_role("link", name="Figure, panel b").click()
    expect(page.locator("#studies img").last).to_be_in_viewport()
    if width < 400:
        page.get_by_text("Contents").click()
    expect(page.get_by_role("link", name="Two")).to_be_in_viewport()


def test_a_file_sent_alone_has_no_dead_link_and_prints_whole(tmp_path, visit):
    checks = [Check("samples", False, "S3 is a copy of S4.")]
    fit, study = simulated_tables(conditions=[f"drug{n}" for n in range(40)], checks=checks)
    (tmp_path / "sent").mkdir()
    alone = shutil.copy(saved(tmp_path / "run", (fit, study)), tmp_path / "sent/report.html")
    page = visit(alone)
    for link in page.evaluate("[...document.links].map(link => link.getAttribute('href'))"):
        assert link[0] == "#" and ("=" in link or page.locator(link).count()), link
    expect(page.locator("#checks li").first).to_contain_text("S3 is a copy")

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(rows_in(page.locator(".overview"))) == 40
    assert len(rows_in(page.locator("#quality"))) == len(study["samples"])
    expect(page.locator("main details:not([open])")).to_have_count(0)
    edges = "[...document.querySelectorAll('.main-svg')].map(e => e.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= 44 * 16
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(rows_in(page.locator(".overview"))) == 10


def test_names_with_markup_stay_text(tmp_path, visit):
    page = visit(saved(tmp_path, simulated_tables([*MARKUP, "A", "B"], conditions=MARKUP)))
    ranking = page.locator(".ranking")
    assert set(MARKUP) <= set(ranking.locator("tbody a").all_inner_texts())
    ticks = " ".join(page.locator(".chosen .ytick").all_text_contents())
    assert all(name in ticks for name in MARKUP[1:])
    for name in MARKUP:
        page.locator(".overview").get_by_role("link", name=name).click()
        expect(page.locator(".chosen .found")).to_contain_text(f"In {name} vs control")
        assert [row["Regulator"] for row in search(ranking, name)] == [name]
        ranking.locator("tbody a").click()
        expect(page.locator("dialog h2")).to_have_text(name)
        page.keyboard.press("Escape")
    expect(page.locator("img, td b, svg a[*|href]")).to_have_count(0)


@WIDTHS
def test_any_published_table_can_be_searched_sorted_and_saved(tmp_path, visit, width):
    table = pd.DataFrame({MARKUP[0]: [f"=LINC{n}" for n in range(300)], "score": range(-1, 299)})
    table["reason"] = [f"It resembles gene{n}, which has a known link. " * 3 for n in table.index]
    table = table.assign(known=False, references="12345678;a label")
    write_table(table, tmp_path / "candidates.tsv")
    write_table(table[:0], tmp_path / "none.tsv")
    outputs = [
        Output(f"{tmp_path}/candidates.tsv", "results", "Links", "Candidates", ""),
        Output(f"{tmp_path}/none.tsv", "discarded", "Links", "Lost names", ""),
    ]
    page = visit(saved(tmp_path, outputs=outputs), width)
    page.evaluate("() => { URL.createObjectURL = blob => { window.saved = blob; return '#'; }; }")
    page.get_by_role("button", name="Save as TSV").click()
    lines = page.evaluate("window.saved.text()").splitlines()
    assert len(lines) == 301 and lines[1].startswith("'=LINC0\t-1\tIt resembles gene0")
    expect(page.locator("#results th").first).to_have_text(MARKUP[0])
    first = page.locator("#results tbody td").first
    page.locator("#results th", has_text="score").click(click_count=2, delay=50)
    expect(first).to_have_text("=LINC299")
    page.get_by_placeholder("Search").fill("linc12")
    expect(first).to_have_text("=LINC129")
    page.get_by_placeholder("Find in reason").fill("gene123")
    expect(first).to_have_text("=LINC123")
    expect(page.locator("#results td.below")).to_contain_text("It resembles gene123")
    expect(page.locator("#results td a")).to_have_text(["12345678"])
    page.get_by_text("Lost names").click()
    expect(page.locator("#discarded")).to_contain_text("The table has no rows.")
