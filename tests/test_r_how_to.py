"""The page for people who work in R, run as it is written, on a simulated DESeqDataSet."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from nca_core.io.catalogue import BUNDLE


def blocks(language):
    page = (BUNDLE / "docs/how-to/r.md").read_text()
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_page_runs_and_finds_the_planted_regulator(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # A prior of the simulated genes stands in for the download.
    edges = "".join(f"TF{at // 10},GENE{at + 1},1\n" for at in range(60))
    (tmp_path / "net.csv").write_text("source,target,weight\n" + edges)
    config = yaml.safe_load(blocks("yaml"))
    config["priors"]["collectri"] = {"table": "net.csv"}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    shutil.copy(Path(__file__).parent / "io/r_files/dds.rds", tmp_path / "given.rds")
    (tmp_path / "page.R").write_text('dds <- readRDS("given.rds")\n' + blocks("r"))
    run = subprocess.run(["Rscript", "page.R"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    difference, fdr = map(float, re.search(r"^1 +TF0 +(\S+) +(\S+)", run.stdout, re.M).groups())
    assert difference > 1 and fdr < 0.05
    assert (tmp_path / "results/study/report.html").exists()
