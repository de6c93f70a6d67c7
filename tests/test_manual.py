"""Every command, snippet and config of the README and the manual, run as it is written.

A page runs from top to bottom in a folder of its own. It finds there the files that it names, and
simulated priors under the public ones' names; a page in REAL gets real data instead.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pandas as pd
import pytest
import yaml
from manual_files import DDS, FILES, PLANTED, VARIABLES, network

import nca_core
from nca_core import cli
from nca_core.config.datasets import Dataset
from nca_core.config.settings import load_config
from nca_core.io.catalogue import BUNDLE, catalogue
from nca_core.provenance import checksum

PAGES = {
    str(path.relative_to(BUNDLE)).removeprefix("docs/"): path.read_text()
    for path in [BUNDLE / "README.md", *sorted(BUNDLE.glob("docs/**/*.md"))]
}
NOT_RUN = {
    r"pip install|micromamba": "It needs a package index. .ci/check-install runs it.",
    r"--profile slurm": "It needs a cluster. .ci/check-slurm runs it.",
    r"^make\b": "It runs these tests.",
    r"python benchmarks/": "A benchmark takes minutes. `make bench` runs it.",
    r"--configfile config/": "A full-size study takes minutes.",
    r"^nca run --cores 2$": "The default config takes minutes. .ci/check-install runs it.",
    r"results\(dds\)": "It needs DESeq2.",
}
"""Of these, only the files that they name are checked."""
ONLY_VALIDATED = {
    r"geo: GSE\d+\n": "It needs files from GEO.",
    r"\bsimulate:|^links:": "Only the workflow runs it, as in the tests of those stages.",
}

B_CELLS = "studies/p53_mouse/BcellGSE71176_p53.csv"
REAL_FILES = {
    "airway_rawcounts.csv": "mirror/airway_rawcounts.csv",
    "airway_metadata.csv": "mirror/airway_metadata.csv",
    "data/airway_rawcounts.csv": "mirror/airway_rawcounts.csv",
    "data/airway_metadata.csv": "mirror/airway_metadata.csv",
    "BcellGSE71176_p53.csv": B_CELLS,
    "counts.csv": B_CELLS,
    "samples.tsv": "studies/p53_mouse/samples.tsv",
    "GSE41491.tsv.gz": "studies/hypoxia/GSE41491.tsv.gz",
    "probe_to_symbol.tsv.gz": "studies/hypoxia/probe_to_symbol.tsv.gz",
}
REAL = {
    "README.md": ["NR3C1"],
    "index.md": ["NR3C1"],
    "tutorial.md": ["NR3C1"],
    "designs.md": ["TP53"],
    "how-to/mouse.md": ["TP53"],
    "how-to/paired-designs.md": ["NR3C1", "TP53"],
    "how-to/time-courses.md": ["HIF1A"],
}
"""The regulators that each page must find."""

FIRST_CONFIG = {
    "datasets": {
        "mine": {
            "table": "counts.csv",
            "samples": {"table": "samples.csv", "condition": "treatment"},
            "control": "untreated",
        }
    },
    "priors": {"collectri": {"source": "collectri"}},
}
"""What a part of a config is set into, until a page has given a whole one."""


def blocks(text):
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", text, re.DOTALL | re.MULTILINE)
    return [(kind, dedent(code)) for _, kind, code in found if kind not in ("", "text", "csv")]


def matches(patterns, code):
    return any(re.search(pattern, code, re.MULTILINE) for pattern in patterns)


class Reader:
    """Follows a page. `found` gathers the regulator that comes first in each result."""

    def __init__(self, text, real_data, sources, runs):
        self.text, self.real_data, self.sources, self.runs = text, real_data, sources, runs
        self.config, self.found, self.names = FIRST_CONFIG, [], {"nca_core": nca_core}

    def provide(self, code):
        for name in set(re.findall(r"[\w./*-]+", code)):
            if name in {**FILES, **REAL_FILES} and not any(Path().glob(name)):
                if "*" not in name:
                    Path(name).parent.mkdir(exist_ok=True)
                if self.real_data and name in REAL_FILES:
                    shutil.copy(self.real_data / REAL_FILES[name], name)
                else:
                    FILES[name](Path(name))

    def note(self, leads):
        if "lead_rank" in leads:
            self.found += leads.query("lead_rank == 1")["regulator"].tolist()

    def run_python(self, code):
        self.provide(code)
        for name in set(re.findall(r"\w+", code)) & VARIABLES.keys() - self.names.keys():
            self.names[name] = VARIABLES[name]()
        exec(code, self.names)
        for value in self.names.values():
            if type(value).__name__ in ("Fit", "CellFit"):
                self.note(value.leads)

    def run_r(self, code):
        if not matches(NOT_RUN, code):
            if not shutil.which("Rscript"):
                pytest.skip("needs R")
            Path("page.R").write_text(f'dds <- readRDS("{DDS}")\n{code}')
            self.call(["Rscript", "page.R"])

    def run_sh(self, code):
        for line in code.replace("\\\n", "").splitlines():
            if matches(NOT_RUN, line):
                for path in re.findall(r"(?:benchmarks|config)/\S+", line):
                    assert (BUNDLE / path).exists()
                continue
            for command in line.split("&&"):
                self.provide(command)
                match shlex.split(command, comments=True):
                    case ["cd", folder]:
                        os.chdir(folder)
                    case ["nca", "run", *options]:
                        self.run_workflow(options)
                    case ["nca", *words]:
                        assert cli.main(words) == 0, command
                    case _:
                        self.call(["bash", "-c", command])

    run_bash = run_sh

    def run_workflow(self, options):
        """Pages that run the same config share one run."""
        path = Path(options[-1] if "--configfile" in options else "config/config.yaml")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            shutil.copy("config.yaml", path)
        if (config := path.read_text()) in self.runs:
            shutil.copytree(self.runs[config], "results")
        else:
            assert len(self.call(["nca", "run", *options]).splitlines()) <= 40
            self.runs[config] = Path("results").absolute()

    def run_yaml(self, code):
        """The config is saved for `nca run`. Its fits are made here, by the same library."""
        given = yaml.safe_load(code)
        if given.keys() <= Dataset.model_fields.keys():
            name, keys = next(iter(self.config["datasets"].items()))
            given = {"datasets": {name: keys | given}}
        elif "datasets" in given:
            self.config = FIRST_CONFIG
        self.config = config = self.config | given
        self.provide(yaml.safe_dump(config))
        saved = config | {"sources": self.sources | config.get("sources", {})}
        Path("config.yaml").write_text(yaml.safe_dump(saved))
        settings = load_config(saved)
        if matches(ONLY_VALIDATED, yaml.safe_dump(config)):
            return
        for dataset, prior, label in settings.fits():
            keys, origin = config["datasets"][dataset], settings.priors[prior]
            if origin.merge:
                continue
            edges = origin.source or nca_core.read_network(
                origin.table, origin.worksheet, origin.columns
            )
            method = settings.methods[label].arguments(settings.seed)
            keys = keys | {"contrasts": config.get("contrasts")}
            self.note(nca_core.fit(None, edges, **keys, **method).leads)

    def call(self, command):
        process = subprocess.run(command, capture_output=True, text=True)
        assert process.returncode == 0 and (process.stdout or command[0] != "bash"), process.stderr
        return process.stdout + process.stderr


@pytest.fixture(scope="module")
def runs():
    return {}


@pytest.fixture
def simulated_sources(tmp_path_factory, monkeypatch):
    """Each public prior of one file is the simulated one, in the cache and for `sources:`."""
    cache, paths = tmp_path_factory.mktemp("cache"), {}
    monkeypatch.setenv("NCA_CACHE", str(cache))
    monkeypatch.delenv("NCA_MIRROR", raising=False)
    for name, row in catalogue().items():
        if row["kind"] == "network" and row["file"].endswith((".csv", ".txt", ".tsv")):
            network().to_csv(cache / row["file"], index=False)
            monkeypatch.setitem(row, "sha256", checksum(cache / row["file"]))
            paths[name] = str(cache / row["file"])
    return paths


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text)])
def test_the_page_runs_and_finds_the_known_regulator(page, runs, request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    if page in REAL:
        real_data = request.getfixturevalue("real_data")
        monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
        reader = Reader(PAGES[page], real_data, {}, runs)
    else:
        reader = Reader(PAGES[page], None, request.getfixturevalue("simulated_sources"), runs)
    for kind, code in blocks(PAGES[page]):
        getattr(reader, f"run_{kind}")(code)

    for path in tmp_path.rglob("leads.tsv"):
        reader.note(pd.read_csv(path, sep="\t"))
    if page in REAL or reader.found:
        assert set(REAL.get(page, [PLANTED])) <= set(reader.found)
    if page == "tutorial.md":
        check_the_tutorial(reader.names["fit"])


def check_the_tutorial(fit):
    assert Path("results/airway/report.html").stat().st_size < 10e6
    table = pd.read_csv("results/airway/airway/collectri/anchored/contrasts.tsv", sep="\t")
    receptor, second = table.iloc[0], table.iloc[1]
    assert receptor["difference"] > 0 > receptor["own_change"] and receptor["fdr"] < 0.05
    assert second["regulator"] == "PGR" and not second["expressed"]
    numbers = ["regulator", "difference", "p_value", "fdr", "score"]
    pd.testing.assert_frame_equal(fit.contrasts[numbers], table[numbers], atol=1e-6)


def test_the_tutorial_shows_the_config_that_init_writes():
    example = yaml.safe_load((BUNDLE / "config/examples/airway.yaml").read_text())
    shown = [code for kind, code in blocks(PAGES["tutorial.md"]) if kind == "yaml"]
    assert yaml.safe_load(shown[0]) == example


def test_the_readme_and_the_front_page_install_alike():
    assert blocks(PAGES["README.md"])[0] == blocks(PAGES["index.md"])[0]


def test_the_reference_covers_every_public_name():
    listed = re.findall(r"^::: nca_core\.(\w+)$", PAGES["reference.md"], re.MULTILINE)
    assert set(listed) == set(nca_core.__all__)


def test_every_key_of_a_dataset_is_explained():
    table = PAGES["your-data.md"].partition("## Dataset keys")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    assert set(listed) == set(Dataset.model_fields)
