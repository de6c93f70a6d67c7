"""Results follow the content of their inputs, and nothing old lies among them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from nca_core.pipeline.freshness import users_among
from nca_core.provenance import checksum

pytestmark = pytest.mark.slow
RUN = [sys.executable, "-m", "nca_core", "run", "--cores", "2"]
RESULTS = Path("results/analysis")


def write_ratios(path, activity):
    """Simulated log ratios, in which the ten targets of TF0 move by `activity`."""
    values = np.random.default_rng(0).normal(0, 0.1, (200, 4))
    values[:10] += activity
    table = pd.DataFrame(values, [f"G{gene}" for gene in range(200)], list("abcd"))
    table.rename_axis("gene").to_csv(path, sep="\t")


def configure(**changes):
    config = {
        "datasets": {"d": {"table": "resources/ratios.tsv"}},
        "priors": {"p": {"table": "network.tsv"}},
        "methods": {"m": {"method": "anchored"}},
    }
    Path("config/config.yaml").write_text(yaml.safe_dump(config | changes))


def run(*words, status=0):
    process = subprocess.run([*RUN, *words], capture_output=True, text=True)
    assert process.returncode == status, process.stderr
    return process.stdout + process.stderr


def activity():
    return pd.read_csv(RESULTS / "d/p/m/activities.tsv", sep="\t", index_col=0).loc["TF0"].mean()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("config", "resources"):
        Path(folder).mkdir()
    write_ratios("resources/ratios.tsv", 2)
    edges = "".join(f"TF{gene // 10}\tG{gene}\t1\n" for gene in range(40))
    Path("network.tsv").write_text("source\ttarget\tweight\n" + edges)
    configure()


def test_files_with_an_older_date_are_fitted_again_and_provenance_names_their_content():
    printed = run()
    assert activity() > 1
    assert len(printed.splitlines()) <= 30
    assert "results/analysis/report.html" in printed
    assert "Nothing to be done" in run()

    write_ratios("resources/ratios.tsv", -2)
    os.utime("resources/ratios.tsv", (1e9, 1e9))
    run()
    assert activity() < -1

    Path("network.tsv").write_text(Path("network.tsv").read_text().replace("\t1\n", "\t-1\n"))
    os.utime("network.tsv", (1e9, 1e9))
    run()
    assert activity() > 1

    shutil.rmtree(".snakemake")
    write_ratios("resources/ratios.tsv", 2)
    os.utime("resources/ratios.tsv", (1e9, 1e9))
    run()
    assert activity() < -1
    recorded = json.loads((RESULTS / "provenance.json").read_text())["inputs"]
    assert recorded == {
        path: {"sha256": checksum(path)} for path in ("network.tsv", "resources/ratios.tsv")
    }
    assert not Path("outdated").exists()


def test_nothing_of_an_earlier_method_dataset_or_failed_run_stays_and_nothing_is_lost():
    table = {"table": "resources/ratios.tsv"}
    configure(datasets={"d": table, "gone": table})
    run()
    (RESULTS / "d/notes.txt").write_text("mine")
    assert (RESULTS / "d/p/m/uncertainty.tsv").exists()

    configure(methods={"m": {"method": "nca"}})
    run("--", str(RESULTS / "d/p/m/activities.tsv"))
    for old in ("d/p/m/uncertainty.tsv", "d/p/m/figures", "gone", "logs/gone", "report.html"):
        assert not (RESULTS / old).exists(), old
    assert Path("outdated/analysis/gone/p/m/activities.tsv").exists()

    Path("resources/ratios.tsv").write_text("<html>Not found</html>")
    printed = run(status=1)
    assert printed.count("nca: error:") == 1
    assert "resources/ratios.tsv" in printed
    assert len(printed.splitlines()) < 10
    assert not list((RESULTS / "d").rglob("*.tsv"))
    assert (RESULTS / "d/notes.txt").read_text() == "mine"


def test_a_second_run_is_refused_and_a_killed_one_resumes_without_flags():
    first = subprocess.Popen(RUN, start_new_session=True, stdout=subprocess.DEVNULL)
    try:
        while not any(RESULTS.rglob("*.log")):
            assert first.poll() is None
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGSTOP)
        assert "already running" in run(status=2)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
    run()
    assert activity() > 1
    assert (RESULTS / "report.html").exists()


def test_an_input_at_the_path_of_a_result_stops_the_run_before_anything_is_touched():
    (RESULTS / "d").mkdir(parents=True)
    shutil.move("resources/ratios.tsv", RESULTS / "d/checks.tsv")
    (RESULTS / "summary.txt").write_text("mine")
    Path("link.tsv").symlink_to(RESULTS / "d/checks.tsv")
    configure(datasets={"d": {"table": "link.tsv"}})
    before = checksum("results")
    assert "your input link.tsv" in run(status=2)
    assert checksum("results") == before


def test_files_that_are_read_beside_a_named_one_or_in_a_named_folder_are_followed_too():
    Path("outs").mkdir()
    for name in ("matrix.mtx", "barcodes.tsv", "reads.bam"):
        Path("outs", name).touch()
    read = ["outs/barcodes.tsv", "outs/matrix.mtx"]
    assert users_among([*read, "resources/ratios.tsv"], {"outs/matrix.mtx"}) == read
    assert users_among(["outs", *read], {"outs"}) == read
    assert users_among(["outs"], {"outs"}) == ["outs"]


def test_a_folder_has_the_checksum_of_its_names_and_contents():
    first = checksum("resources")
    assert checksum(shutil.copytree("resources", "copy")) == first
    Path("copy/ratios.tsv").rename("copy/other.tsv")
    write_ratios("resources/ratios.tsv", 3)
    assert len({first, checksum("copy"), checksum("resources")}) == 3
