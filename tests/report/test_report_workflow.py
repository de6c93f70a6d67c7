"""One run on a user's files whose names look like markup, formulas and mathematics."""

import csv
import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from nca_core.io.results import read_records, read_texts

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
    "priors": {"mine": {"table": "network.csv"}, "unused": {"source": "trrust"}},
    "methods": {"anchored": {"priors": ["mine"]}},
    "contrasts": {"treated": TREATED},
    "mirror": "mirror",
}
# Runs in a frame around the report, which allows no script of its own.
INSPECTOR = """<iframe src="results/run/report.html" width="1200"></iframe><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  document.body.textContent = JSON.stringify({
    title: page.title,
    sections: all("section").map(section => section.id),
    cells: all("td").map(cell => cell.textContent),
    injected: all("script, td *:not(code), pre *").length,
    images: all("img").map(image => [image.src.slice(0, 5), image.naturalWidth > 0]),
    captions: all("figure").map(figure => figure.querySelector("figcaption").lastChild.data),
    links: all("a").map(link => link.getAttribute("href")),
    ids: all("[id]").map(element => "#" + element.id),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};
</script>"""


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
    (folder / "mirror/trrust_rawdata.human.tsv").write_text("A\tB\tActivation\t1\n")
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
        "resources/trrust_rawdata.human.tsv",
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


def test_a_browser_shows_every_figure_and_names_as_text(project):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not browser:
        pytest.skip("Chromium is not on the PATH")
    (project / "inspect.html").write_text(INSPECTOR)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    command = [browser, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={project / 'browser'}", (project / "inspect.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom)[1]))

    assert seen["title"] == "run: nca-core report"
    assert seen["sections"] == ["results", "quality", "discarded", "provenance"]
    assert {*REGULATORS, *SAMPLES, "$sheet &amp; co.csv"} <= set(seen["cells"])
    assert seen["injected"] == seen["overflow"] == 0
    assert seen["images"] == [["data:", True]] * len(list(project.glob("results/**/*.png")))
    assert all(caption.strip() for caption in seen["captions"])
    for link in seen["links"]:
        assert link in seen["ids"] or (project / "results/run" / link).is_file()
