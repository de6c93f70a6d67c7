"""One run on a user's files whose names look like markup, formulas and mathematics."""

import csv
import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from nca_core.io.results import read_records, read_texts

pytestmark = pytest.mark.slow
REGULATORS = ["<script>document.title='run'</script>", r"$\nocommand{$", "=1+1", "{{ 7 * 7 }}"]
TREATED = ["<img src=x onerror=alert(1)>", r"=$\bad{$"]
SAMPLES = [f"{condition} {n}" for condition in ("control", *TREATED) for n in (1, 2, 3)]
GENES = [(f"=G{n}", f"<b>G{n}</b>", f"$G_{n}^$")[n % 3] for n in range(120)]
CONFIG = {
    "name": "run",
    "datasets": {
        "mine": {
            "table": "my data.csv",
            "samples": "$sheet &amp; co.csv",
            "control": "control",
            "scale": "log2",
            "normalise": False,
        }
    },
    "priors": {"mine": {"table": "network.csv"}, "unused": {"source": "htridb"}},
    "methods": {"anchored": {"priors": ["mine"]}},
    "contrasts": {"treated": TREATED},
    "mirror": "mirror",
}


def run(folder):
    command = [sys.executable, "-m", "nca_core", "run", "-c2", "--configfile", "config.yaml"]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-4000:]
    return process.stdout + process.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    regulator = np.arange(len(GENES)) % len(REGULATORS)
    activities = np.repeat(rng.normal(0, 2, (len(REGULATORS), 3)), 3, axis=1)
    values = 8 + activities[regulator] + rng.normal(0, 0.2, (len(GENES), len(SAMPLES)))
    pd.DataFrame(values, pd.Index(GENES, name="gene"), SAMPLES).to_csv(folder / "my data.csv")
    sheet = pd.DataFrame({"sample": SAMPLES, "condition": [name[:-2] for name in SAMPLES]})
    sheet.to_csv(folder / "$sheet &amp; co.csv", index=False)
    edges = {"source": np.array(REGULATORS)[regulator], "target": GENES, "weight": 1}
    pd.DataFrame(edges).to_csv(folder / "network.csv", index=False)
    (folder / "mirror").mkdir()
    (folder / "mirror/HTRIdb.csv").write_text("source,target,weight\nA,B,1\n")
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    run(folder)
    return folder


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in run(project)


def test_provenance_has_the_checksums_of_the_users_files_and_the_downloads(project):
    record = json.loads((project / "results/run/provenance.json").read_text())
    files = [
        "my data.csv",
        "$sheet &amp; co.csv",
        "network.csv",
        "resources/HTRIdb.csv",
    ]
    assert record["inputs"] == {
        name: {"sha256": hashlib.sha256((project / name).read_bytes()).hexdigest()}
        for name in files
    }
    assert record["settings"]["seed"] == 1
    assert record["versions"]["pandas"] == pd.__version__


def test_no_table_holds_a_formula_and_names_read_back_whole(project):
    for path in (project / "results").rglob("*.tsv"):
        with path.open(newline="", encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file, delimiter="\t") for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith("=")], path
    fit = project / "results/run/mine/mine/anchored"
    heatmap = read_texts(fit / "figures/heatmap.tsv")
    assert set(REGULATORS) <= set(heatmap.to_numpy().ravel())
    assert set(read_records(fit / "strengths.tsv")["target"]) == set(GENES)


def test_a_browser_shows_names_as_text_and_names_files_that_exist(project, visit):
    page = visit(project / "results/run/report.html")
    assert page.title() == "run: nca-core report"
    names = page.locator(".ranking tbody a").all_inner_texts()
    assert set(REGULATORS) == set(names)
    assert page.locator("#quality .chart").first.locator(".point").count() == len(SAMPLES)
    files = page.locator(".note code").all_text_contents()
    assert "mine/mine/anchored/contrasts.tsv" in files
    assert all((project / "results/run" / file).is_file() for file in files)
    assert page.get_by_text("Preprocessing steps").count() == 1
