import base64
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from fit_folders import run_of, simulated_findings, simulated_tables

from nca_core.checks import Check
from nca_core.io.catalogue import catalogue
from nca_core.io.output import write_table
from nca_core.plots.findings import findings_of
from nca_core.report import entries, fits, questions
from nca_core.report.methods import METHODS as DESCRIBED
from nca_core.report.methods import TESTS, methods_of
from nca_core.report.outputs import Output
from nca_core.report.page import render_report
from nca_core.report.preparation import CHECKS, STEPS, preparation
from nca_core.report.references import references_in
from nca_core.report.sentences import readings
from nca_core.solvers.methods import METHODS

CITATION = r"[A-Z][\w-]+(?: et al\.| and [A-Z]\w+)? (?:19|20)\d\d"


def report(folder, *fits, **more):
    return render_report(run_of(folder, *fits, **more))


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def first_fit(page):
    return unpacked(re.search('application/gzip">([^<]*)', page)[1])["fits"][0]


def published(folder, table):
    write_table(table, folder / "t.tsv")
    return Output(f"{folder}/t.tsv", "results", "Group", "Title", "Caption")


def test_sentences_name_the_leads_and_say_how_surely_and_what_to_doubt(tmp_path):
    [reading] = readings(simulated_findings(tmp_path), 10)
    assert reading.found == "In treated vs control, the leads are TF0 / TF3 (up); TF1 (down)."
    assert reading.meaning == "Up means more active in treated than in control."
    assert reading.behind == "3 samples against 3 samples"
    assert reading.sure.startswith("5 of 29 regulators pass")
    assert reading.worry.endswith("not expressed in these samples: TF2.")
    assert [lead.followers for lead in reading.leads] == [1, 0]


def test_leads_keep_their_order_whatever_their_scores():
    fit, study = simulated_tables()
    fit["contrasts"]["lead_rank"] = 3 - fit["contrasts"]["lead_rank"]
    [found] = findings_of(fit, study)
    assert readings(found, 1)[0].found.endswith("TF1 (down); TF0 / TF3 (up).")
    assert found.leading(2) == ["TF1", "TF0"]


def test_an_interaction_says_what_up_means_even_with_dashes_in_names():
    fit, study = simulated_tables(conditions=["wt - IR", "ko", "ko IR"])
    table = fit["contrasts"].query("group == 'ko'")
    sides = {"contrast": "depends", "group": "wt - IR - control", "versus": "ko IR - ko"}
    [reading] = readings(findings_of(fit | {"contrasts": table.assign(**sides)}, study)[0], 1)
    assert (
        "rose more, or fell less, from control to wt - IR than from ko to ko IR" in reading.meaning
    )


def test_without_replicates_there_is_no_fdr(tmp_path):
    page, summary = report(tmp_path, simulated_tables(replicates=1))
    assert "cannot show that conditions differ" in page and "moderated t-test" not in page
    assert "fdr" not in first_fit(page)["ranking"]
    assert "  treated vs control: up TF0 / TF3; down TF1 (1 follower; no replicates)" in summary


def test_cells_without_conditions_have_the_markers_as_their_one_answer(tmp_path):
    fit, study = simulated_tables(conditions=["red", "white"], replicates=1)
    markers = fit.pop("contrasts").rename(columns={"group": "cell_type"})
    markers = markers.drop(columns=["contrast", "versus", "time"])
    markers["score"] = markers["score"].mask(markers["regulator"] == "TF1", -20)
    fit["markers"] = markers.assign(lead=False, lead_rank=np.nan, explained_by="")
    fit["activities"] = fit["replicate_activities"]
    page, summary = report(tmp_path, (fit, study))
    assert "red vs the other types: no lead; ranked first: TF0 (up), TF2 (up), TF28 " in summary
    assert "FDR" not in summary and page.count('class="question"') == 1


def test_each_warning_is_shown_and_counted_once_before_what_passed(tmp_path):
    tables = simulated_tables(checks=[Check("samples", False, "S3 is a copy of S4.")])
    logs = {
        "logs/other/prepare.log": ["Odd.", "Slow <b>."],
        "logs/data/prepare.log": ["S3 is a copy of S4.", "Slow <b>."],
    }
    page, summary = report(tmp_path, tables, warnings=logs)
    checks = page[page.index('<section id="checks">') :]
    for text in ("S3 is a copy", "Slow &lt;b&gt;.", "Odd."):
        assert checks.count(text) == 1 and checks.index(text) < checks.index("Counts.")
    opening = page[page.index("<main>") : page.index('class="answer"')]
    assert "S3 is a copy" in opening and "Slow" in opening and "Odd." not in opening
    assert summary.endswith("\n3 warnings.\n")


def test_simulated_data_is_called_so_whatever_its_name(tmp_path):
    page, summary = report(
        tmp_path, simulated_tables(checks=[Check("simulated", True, "Made up.")])
    )
    assert "Simulated, not measured: data." in page
    assert "(simulated)" in summary.splitlines()[0]


@pytest.mark.parametrize("source", ["collectri", "integrated"])
def test_the_methods_cite_what_was_used_and_nothing_else(tmp_path, source):
    ids = Check(
        "gene ids", True, "The rows have mouse Ensembl ids, and 8 of 9 were given a symbol."
    )
    inputs = ["resources/doid.obo", "mine/HTRIdb.csv"]
    methods = methods_of(
        run_of(tmp_path, simulated_tables(checks=[ids]), inputs=inputs, source=source)
    )
    for words in (
        "nca-core 1.2",
        "log2(count + 1)",
        "Mueller-Dott",
        "false discovery rate",
        "Leads",
    ):
        assert words in methods.paragraph
    assert "ISNCA" not in methods.paragraph and "urvival" not in methods.paragraph
    authors = {reference.split()[0] for reference in methods.references}
    assert authors == {cited.split()[0] for cited in re.findall(CITATION, methods.paragraph)}
    used = {row["name"] for row in methods.sources}
    assert {"disease_ontology", "mouse_genes"} <= used and "htridb" not in used
    assert ("dorothea" in used) == (source == "integrated")


def test_every_method_is_described_and_every_citation_has_its_reference():
    assert DESCRIBED.keys() == METHODS.keys()
    texts = [text for each in (DESCRIBED, TESTS, STEPS, CHECKS) for text in each.values()]
    texts += [row["citation"] for row in catalogue().values()]
    assert not [
        cited for cited in re.findall(CITATION, " ".join(texts)) if not references_in(cited)
    ]


def test_a_step_without_a_wording_is_still_told_and_a_skipped_one_is_not():
    steps = {"step": ["polish", "loess"], "detail": ["by {hand}", "skipped: off"]}
    study = {"steps": pd.DataFrame(steps).assign(rows=9, removed=0)}
    assert preparation(study, False) == "Polish: by {hand}."


@pytest.mark.slow
def test_200_contrasts_are_all_there_in_under_25_mb(tmp_path):
    conditions = [f"drug {n}" for n in range(200)]
    page, summary = report(tmp_path, simulated_tables(1700, conditions, replicates=5))
    assert len(page.encode()) < 25e6
    assert all(f">{name} vs control</a>" in page for name in conditions)
    data = first_fit(page)
    assert np.bincount(data["ranking"]["comparison"]).tolist() == [1700] * 200
    assert len(data["activities"]) == 1700 and len(data["targets"]["changes"]) == 200
    assert len(summary.splitlines()) == 15 and "188 more comparisons" in summary


def test_what_the_page_cannot_hold_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(questions, "MOST_COMPARISONS", 4)
    monkeypatch.setattr(fits, "MOST_RANKS", 80)
    page, _ = report(tmp_path, simulated_tables(100, list("ABCDEF")))
    assert "the first 4 of 6 comparisons" in page
    data = first_fit(page)
    held = np.bincount(data["ranking"]["comparison"])
    assert held.max() < 100 and (held + data["comparisons"]["left_out"] == 100).all()


def test_a_long_table_keeps_its_best_ranks_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MOST_BYTES", 10_000)
    table = pd.DataFrame({"row": np.repeat(range(100), 50), "rank": np.tile(range(50), 100)})
    output = published(tmp_path, table.assign(score=np.random.default_rng(0).random(5000)))
    shown = entries.published_entry(output, "t.tsv")
    assert len(shown["data"]) <= 10_000
    assert len(set(unpacked(shown["data"])[0]["cells"])) == 100
    page, _ = report(tmp_path, outputs=[output])
    assert f"best-ranked {shown['shown'][0]:,} of 5,000 rows" in page
    assert "<code>t.tsv</code>" in page


def test_long_fractions_are_rounded_and_names_that_look_like_numbers_are_not(tmp_path):
    genes = ["007", "1e5", "1.10", "NA"]
    cells = pd.DataFrame({"gene": genes, "value": [1 / 3, 1e-20 / 3, 1e6 / 3, None]})
    gene, value = unpacked(entries.published_entry(published(tmp_path, cells), "")["data"])
    assert (gene["cells"], gene["numeric"]) == (genes, False)
    assert (value["cells"], value["numeric"]) == (["0.3333", "3.333e-21", "333333", ""], True)
