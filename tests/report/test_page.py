import base64
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from fit_folders import run_record, simulated_fit

from nca_core.checks import Check
from nca_core.io.catalogue import catalogue
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.plots.findings import read_findings
from nca_core.report import entries, fits
from nca_core.report.methods import METHODS as DESCRIBED
from nca_core.report.outputs import Output
from nca_core.report.page import render_report
from nca_core.report.sentences import readings
from nca_core.solvers.methods import METHODS


def report(folder, *fits, inputs=(), prior="collectri", **more):
    record = run_record(inputs, datasets=["data"] if fits else [], prior=prior)
    return render_report(folder, record, fits=fits, catalogue=catalogue().values(), **more)


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def published(folder, table):
    write_table(table, folder / "t.tsv")
    return Output(f"{folder}/t.tsv", "results", "Group", "Title", "Caption")


def test_sentences_say_what_changed_how_surely_and_what_to_doubt(tmp_path):
    [reading] = readings(read_findings(simulated_fit(tmp_path).tables), 10)
    assert re.fullmatch(
        r"4 of 29 regulators changed at FDR < 0.05. Up: TF0 \(FDR \S+\) and TF2. "
        r"Down: TF1 \(FDR \S+\). Direction unknown: TF28 \(FDR \S+\).",
        reading.found,
    )
    assert reading.sure.startswith("This compares 3 samples with 3.")
    assert "TF2 may only echo TF0" in reading.worry
    assert "Not expressed in these samples: TF1." in reading.worry


def test_every_call_is_named_or_counted_even_far_down_the_ranking(tmp_path):
    files = simulated_fit(tmp_path).tables
    table = read_records(files["contrasts"])
    last = table.index[(table["difference"] > 0) & table["score"].notna()][-6:]
    table.loc[last, "fdr"] = 0.01
    write_table(table, files["contrasts"])
    [reading] = readings(read_findings(files), 10)
    assert reading.up == ["TF0", "TF2", *table["regulator"][last[:3]]]
    assert reading.found.startswith("10 of 29") and " and 3 more. Down" in reading.found


def test_without_replicates_nothing_is_said_to_have_changed(tmp_path):
    page, summary = report(tmp_path, simulated_fit(tmp_path, replicates=1))
    assert "cannot show that conditions differ" in page
    assert "changed at FDR" not in page and "moderated t-test" not in page
    assert (
        "  treated vs control: up TF0, TF2, TF25; down TF1; direction unknown TF28 (no replicates)"
        in summary
    )


def test_each_warning_is_shown_and_counted_once(tmp_path):
    fit = simulated_fit(tmp_path, checks=[Check("samples", False, "S3 is a copy of S4.")])
    logs = {
        "logs/data/other/method.fit.log": ["Odd.", "Slow <b>."],
        "logs/data/prepare.log": ["S3 is a copy of S4.", "Slow <b>."],
    }
    page, summary = report(tmp_path, fit, warnings={tmp_path / k: v for k, v in logs.items()})
    checks = page[page.index('<section id="checks">') :]
    assert [checks.count(text) for text in ("S3 is a copy", "Slow &lt;b&gt;.", "Odd.")] == [1, 1, 1]
    opening = page[page.index("<main>") : page.index('class="ranking"')]
    assert "S3 is a copy" in opening and "Slow" in opening and "Odd." not in opening
    assert summary.endswith("\n3 warnings.\n")


def test_simulated_data_is_called_so_whatever_its_name(tmp_path):
    fit = simulated_fit(tmp_path, checks=[Check("simulated", True, "It is made up.")])
    page, summary = report(tmp_path, fit)
    assert "Simulated, not measured: data." in page
    assert "(simulated)" in summary.splitlines()[0]


@pytest.mark.parametrize("prior", ["collectri", "integrated"])
def test_the_methods_cite_what_was_used_and_nothing_else(tmp_path, prior):
    fit = simulated_fit(tmp_path, checks=[Check("mouse gene ids", True, "Translated.")])
    inputs = ["resources/doid.obo", "mine/HTRIdb.csv"]
    page, _ = report(tmp_path, fit, inputs=inputs, prior=prior)
    methods = re.search('<section id="methods">(.*?)</section>', page, re.DOTALL)[1]
    for words in ("nca-core 1.2", "read as counts", "Mueller-Dott", "Liao et al. 2003", "FDR"):
        assert words in methods
    assert "Disease Ontology" in methods and "Mouse Entrez" in methods
    assert ("non-commercial" in methods) == ("DoRothEA" in methods) == (prior == "integrated")
    assert "HTRIdb" not in methods and "ISNCA" not in methods
    assert DESCRIBED.keys() == METHODS.keys()


@pytest.mark.slow
def test_200_contrasts_are_all_there_in_under_30_mb(tmp_path):
    conditions = [f"drug {n}" for n in range(200)]
    page, summary = report(tmp_path, simulated_fit(tmp_path, 1700, conditions, replicates=5))
    assert len(page.encode()) < 30e6
    assert all(f">{name} vs control</option>" in page for name in conditions)
    data = unpacked(re.search('application/gzip">([^<]*)', page)[1])
    assert np.bincount(data["ranking"]["comparison"]).tolist() == [1700] * 200
    assert len(data["activities"]) == 1700
    assert len(summary.splitlines()) == 15 and "188 more comparisons" in summary


def test_what_the_page_cannot_hold_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(fits, "MOST_COMPARISONS", 4)
    monkeypatch.setattr(fits, "MOST_RANKS", 80)
    page, _ = report(tmp_path, simulated_fit(tmp_path, 100, list("ABCDEF")))
    assert "the first 4 of 6 comparisons" in page
    assert "first 20 regulators" in page


def test_a_long_table_keeps_its_best_ranks_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MOST_BYTES", 10_000)
    table = pd.DataFrame({"row": np.repeat(range(100), 50), "rank": np.tile(range(50), 100)})
    output = published(tmp_path, table.assign(score=np.random.default_rng(0).random(5000)))
    shown = entries.entry(output, tmp_path)
    assert len(shown["data"]) <= 10_000
    assert len(set(unpacked(shown["data"])[0]["cells"])) == 100
    page, _ = report(tmp_path, outputs=[output])
    assert f"best-ranked {shown['shown'][0]:,} of 5,000 rows" in page
    assert '<a href="t.tsv">' in page


def test_long_fractions_are_rounded_and_names_that_look_like_numbers_are_not(tmp_path):
    genes = ["007", "1e5", "1.10", "NA"]
    cells = pd.DataFrame({"gene": genes, "value": [1 / 3, 1e-20 / 3, 1e6 / 3, None]})
    gene, value = unpacked(entries.entry(published(tmp_path, cells), tmp_path)["data"])
    assert (gene["cells"], gene["numeric"]) == (genes, False)
    assert (value["cells"], value["numeric"]) == (["0.3333", "3.333e-21", "333333", ""], True)
