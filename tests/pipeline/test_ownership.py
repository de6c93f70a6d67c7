"""Whatever a user saves in a project survives every run, failure, kill and change of config."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from nca_core.cli import main
from nca_core.io.catalogue import BUNDLE

pytestmark = pytest.mark.slow
RESULTS = Path("results/analysis")
NCA = [sys.executable, "-m", "nca_core", "run", "--cores", "1"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "1", "--nolock", "--rerun-incomplete"]

# Every kind of output that Snakemake has, in jobs that take no time.
RULES = """
rule part:
    input: files=lambda w: CONFIG.datasets[w.name].table
    output: temp(RESULTS + "/{name}/part.txt"), touch(RESULTS + "/{name}/done")
    log: LOGS + "/{name}/part.log"
    params: content=content(lambda w: CONFIG.datasets[w.name].table)
    script: "copy_text.py"

rule whole:
    input: RESULTS + "/{name}/part.txt", ancient(RESULTS + "/{name}/done")
    output: RESULTS + "/{name}/whole.txt", directory(RESULTS + "/{name}/folder")
    log: LOGS + "/{name}/whole.log"
    script: "copy_text.py"

rule write_report:
    input: [f"{RESULTS}/{name}/whole.txt" for name in CONFIG.datasets]
    output: RESULTS + "/report.html"
    log: LOGS + "/report.log"
    script: "copy_text.py"

FIT_FIGURES = []
"""
SCRIPT = """
import os
from pathlib import Path
from nca_core.io.output import whole_file
from nca_core.pipeline.job import job

with job(snakemake):
    text, first = Path(snakemake.input[0]).read_text(), Path(snakemake.output[0])
    folder = first.with_name("folder")
    for path in [first, *([folder / "a", first.with_name("undeclared")] * ("whole" in first.name))]:
        with whole_file(path) as scratch:
            scratch.write_text(text)
            if path.name == os.environ.get("DIE_AT"):
                os.killpg(0, 9)
    assert "<html>" not in text or snakemake.rule == "part"
    if meddled := os.environ.get("TOUCH"):
        os.utime(meddled)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["init", "."])
    edges = "".join(f"TF{gene // 10}\tG{gene}\t1\n" for gene in range(40))
    Path("network.tsv").write_text("source\ttarget\tweight\n" + edges)
    write_ratios(0)
    configure("d")


@pytest.fixture
def small():
    """The real Snakefile around RULES, and the command that runs it."""
    snakefile = (BUNDLE / "Snakefile").read_text()
    head = "from nca_core.pipeline import freshness\n"
    head += f"include: {str(BUNDLE / 'workflow/rules/common.smk')!r}\n"
    Path("Snakefile").write_text(head + RULES + snakefile[snakefile.index("rule all:") :])
    Path("copy_text.py").write_text(SCRIPT)
    return [*NCA, "--snakefile", "Snakefile"]


def write_ratios(seed):
    values = np.random.default_rng(seed).normal(0, 1, (200, 4))
    table = pd.DataFrame(values, [f"G{gene}" for gene in range(200)], list("abcd"))
    table.rename_axis("gene").to_csv("ratios.tsv", sep="\t")


def configure(*names):
    config = {
        "datasets": {name: {"table": "ratios.tsv"} for name in names},
        "priors": {"p": {"table": "network.tsv"}},
        "methods": {"m": {"method": "anchored"}},
    }
    Path("config/config.yaml").write_text(yaml.safe_dump(config))


def run(command, **variables):
    environment = os.environ | variables
    return subprocess.run(
        command, capture_output=True, text=True, env=environment, start_new_session=True
    )


def succeed(command):
    process = run(command)
    assert process.returncode == 0, process.stderr
    return process.stdout + process.stderr


def kill(command, rng):
    """Within a write where the script allows it, and else once a job has begun."""
    if "Snakefile" in command:
        return run(command, DIE_AT=rng.choice(["part.txt", "a", "undeclared", "report.html"]))
    began = time.time()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet) as process:
        while process.poll() is None:
            if any(file.stat().st_mtime > began for file in Path(".nca/journals").glob("*")):
                time.sleep(rng.random() / 2)
                os.killpg(process.pid, signal.SIGKILL)
                return None
            time.sleep(0.02)


def files():
    roots = [Path(name) for name in ("results", "outdated", ".nca")]
    return sorted(path for root in roots for path in root.rglob("*") if path.is_file())


def plant(rng, known, planted):
    """Edit a file, or make one where a result was or will be, beside it, or among the outdated."""
    path = rng.choice(sorted(known))
    kind = rng.choice(["there", "there", "beside", "outdated", "folder"])
    if kind == "beside":
        path = path.with_name(rng.choice(["star.log", f".2024.{path.name}", ".nca-written"]))
    elif kind == "outdated" and path.is_relative_to("results"):
        path = "outdated" / path.relative_to("results")
    elif kind == "folder" and not path.exists():
        path /= "notes.txt"
    if not path.is_dir() and not any(parent.is_file() for parent in path.parents):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(rng.randbytes(12))
        planted[path.read_bytes()] = path


def live_through(seed, command, turns):
    rng, planted = random.Random(seed), {}
    known = {RESULTS / "report.html", RESULTS / "logs/d/part.log", RESULTS / "e/folder/a"}
    for turn, event in enumerate(["run", *turns, "run"], 1):
        for _ in range(6):
            plant(rng, known, planted)
        if event != "again":
            write_ratios(turn)
            configure(*rng.choice(["d", "e", "de"]))
        if event == "kill":
            kill(command, rng)
        elif event == "fail":
            Path("ratios.tsv").write_text("<html>Not found</html>")
            assert run(command).returncode == 1
        else:
            succeed(SNAKEMAKE if event == "plain" else command)
        known.update(files())
        contents = [path.read_bytes() for path in files()]
        lost = [
            path
            for content, path in planted.items()
            if not any(found.startswith(content) for found in contents)
        ]
        assert not lost, f"after {event}, in turn {turn}"
    assert len(planted) > len(turns)


@pytest.mark.parametrize("seed", range(3))
def test_every_planted_byte_survives_with_every_kind_of_output(small, seed):
    turns = ["again", "kill", "plain", "fail", "kill", "run"]
    live_through(seed, small, [turns[0], *random.Random(seed).sample(turns[1:], 5)])
    assert (RESULTS / "report.html").read_text() == Path("ratios.tsv").read_text()


def test_every_planted_byte_survives_the_real_workflow():
    live_through(0, NCA, ["again", "kill", "fail", "plain"])


def test_an_edited_result_is_kept_and_made_again_but_not_by_only_looking(small):
    succeed(small)
    result = RESULTS / "d/whole.txt"
    original = result.read_text()
    result.write_text("mine")
    os.utime(result, (result.stat().st_atime, (RESULTS / "report.html").stat().st_mtime))
    assert str(result) in succeed([*SNAKEMAKE, "--dry-run"])
    succeed([*SNAKEMAKE, "--summary"])
    assert "--no-hooks" in run([*SNAKEMAKE, "--no-hooks"]).stderr
    assert result.read_text() == "mine"

    assert str(result) in succeed([*small, "--", str(result)])
    assert result.read_text() == original
    succeed(small)
    assert [path.read_text() for path in files() if path.is_relative_to("outdated")] == ["mine"]
    assert "Nothing to be done" in succeed(small)


def test_an_input_that_changes_during_a_run_withdraws_the_report(small):
    process = run(small, TOUCH="ratios.tsv")
    assert process.returncode == 2
    assert "ratios.tsv changed during the run" in process.stderr
    assert not (RESULTS / "report.html").exists()


@pytest.mark.parametrize("more", ["", "sources: {trrust: resources/trrust_rawdata.human.tsv}"])
def test_a_download_saved_by_hand_is_used_whatever_its_date(more):
    Path("config/config.yaml").write_text("priors: {p: {source: trrust}}\n" + more)
    saved = Path("resources/trrust_rawdata.human.tsv")
    saved.parent.mkdir()
    saved.write_text("A\tx\tRepression\t1\n")
    os.utime(saved, (1e9, 1e9))
    succeed([*NCA, "--", str(RESULTS / "priors/p.tsv")])
    assert saved.read_text() == "A\tx\tRepression\t1\n"
