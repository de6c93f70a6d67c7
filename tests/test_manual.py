"""The tutorial's commands, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import nca_core
from nca_core.io.catalogue import BUNDLE

TUTORIAL = (BUNDLE / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)


def test_the_tutorial_shows_the_config_that_init_writes():
    example = yaml.safe_load((BUNDLE / "config/examples/airway.yaml").read_text())
    assert [yaml.safe_load(block) for block in blocks("yaml")] == [example]


def test_the_reference_covers_every_public_name():
    listed = re.findall(r"^::: nca_core\.(\w+)$", (BUNDLE / "docs/reference.md").read_text(), re.M)
    assert set(listed) == set(nca_core.__all__)


@pytest.mark.slow
def test_the_tutorial_runs_and_finds_what_it_says(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shell = ["bash", "-e", "-c", "".join(blocks("sh"))]
    run = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert len((run.stdout + run.stderr).splitlines()) <= 30
    assert "regulator\tdifference\tfdr\tscore\nNR3C1\t" in run.stdout

    monkeypatch.chdir(tmp_path / "study")
    assert Path("results/airway/report.html").stat().st_size < 10e6
    table = pd.read_csv("results/airway/airway/collectri/anchored/contrasts.tsv", sep="\t")
    receptor, second = table.iloc[0], table.iloc[1]
    assert receptor["difference"] > 0 > receptor["own_change"] and receptor["fdr"] < 0.05
    assert second["regulator"] == "PGR" and not second["expressed"]

    names = {}
    exec("".join(blocks("python")), names)
    numbers = ["regulator", "difference", "p_value", "fdr", "score"]
    pd.testing.assert_frame_equal(names["fit"].contrasts[numbers], table[numbers], atol=1e-6)
    pathways = names["pathways"].leads.set_index("regulator")["score"]
    assert pathways["Androgen"] > 0 > pathways["p53"]
