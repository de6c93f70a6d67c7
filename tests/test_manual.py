"""Every command, snippet and config of the README and the manual, run as it is written.

A page runs from top to bottom in a folder of its own. It finds there the files that it names, and a
simulated prior under each public one's name. A block that names a real study gets the real priors.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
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
    r"venv|pip install|micromamba": "It needs a package index. .ci/check-install runs it.",
    r"--profile slurm": "It needs a cluster. .ci/check-slurm runs it.",
    r"^make\b": "It runs these tests.",
    r"python benchmarks/": "A benchmark takes minutes. `make bench` runs it.",
    r"--configfile config/": "A full-size study takes minutes.",
    r"^nca run --cores 2$": "The default config takes minutes. .ci/check-install runs it.",
    r"results\(dds\)": "It needs DESeq2.",
}
"""Of these, only the files that they name are checked."""
ONLY_VALIDATED = {
    r"geo: GSE|GSM\d+": "It needs files from GEO.",
    r"^links:": "Only the workflow runs it. The tests of that stage do.",
}

B_CELLS = dict.fromkeys(["counts.csv", "BcellGSE71176_p53.csv"], "BcellGSE71176_p53.csv")
B_CELLS |= {"samples.tsv": "p53_mouse/samples.tsv"}
AIRWAY = {name: name for name in ("airway_rawcounts.csv", "airway_metadata.csv")}
IN_PROJECT = {f"data/{name}": name for name in AIRWAY}
REAL = {
    "README.md": (IN_PROJECT, "NR3C1"),
    "index.md": (IN_PROJECT, "NR3C1"),
    "tutorial.md": (IN_PROJECT, "NR3C1"),
    "designs.md": (B_CELLS, "TP53"),
    "priors.md": ({"counts.tsv": "complex_yeast_heatshock.tsv"}, "HSF1"),
    "how-to/bulk-counts.md": (IN_PROJECT, "NR3C1"),
    "how-to/cohorts.md": ({name: name for name in ("exprBC.rda", "samplesBC.rda")}, "E2F1"),
    "how-to/mouse.md": (B_CELLS, "TP53"),
    "how-to/paired-designs.md": (AIRWAY | B_CELLS, "NR3C1", "TP53"),
    "how-to/time-courses.md": (
        {name: name for name in ("GSE41491.tsv.gz", "probe_to_symbol.tsv.gz")},
        "HIF1A",
    ),
}
"""For a page on real studies: each file's name in the real data, and the regulators that lead."""

FIRST_CONFIG = {
    "datasets": {
        "mine": {
            "table": "counts.csv",
            "samples": {"table": "samples.csv", "condition": "treatment"},
            "control": "untreated",
        },
        "my_dataset": {"simulate": {}},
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
    """Follows a page. `found` gathers the leads of each result."""

    def __init__(self, real_files, request):
        self.real_files, self.fixture = real_files, request.getfixturevalue
        self.config, self.found, self.names = FIRST_CONFIG, set(), {"nca_core": nca_core}

    @contextmanager
    def files_for(self, code):
        """Yields the `sources:` that a config then needs."""
        words = set(re.findall(r"[\w./*-]+", code))
        real = words & self.real_files.keys()
        for name in words & (FILES.keys() | real):
            if not any(Path().glob(name)):
                Path(name.partition("*")[0]).parent.mkdir(exist_ok=True)
                if name in real:
                    shutil.copy(next(self.fixture("real_data").rglob(self.real_files[name])), name)
                else:
                    FILES[name](Path(name))
        with pytest.MonkeyPatch.context() as patch:
            if real or "--example" in words:
                os.environ["NCA_MIRROR"] = str(self.fixture("real_data") / "mirror")
                yield {}
                return
            cache, paths = self.fixture("simulated_priors")
            patch.setenv("NCA_CACHE", str(cache))
            for name, path in paths.items():
                patch.setitem(catalogue()[name], "sha256", checksum(path))
            yield paths

    def note(self, leads):
        self.found |= set(leads.query("lead_rank <= 3")["regulator"])

    def run_python(self, code):
        used = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
        made = {node.id for node in used if isinstance(node.ctx, ast.Store)} | self.names.keys()
        for name in {node.id for node in used} & VARIABLES.keys() - made:
            self.names[name] = VARIABLES[name]()
        with self.files_for(code):
            exec(code, self.names)
        for value in self.names.values():
            if type(value).__name__ in ("Fit", "CellFit"):
                self.note(value.leads)

    def run_r(self, code):
        if not matches(NOT_RUN, code):
            if not shutil.which("Rscript"):
                pytest.skip("needs R")
            Path("page.R").write_text(f'dds <- readRDS("{DDS}")\n{code}')
            call(["Rscript", "page.R"])

    def run_sh(self, code):
        for line in code.replace("\\\n", "").splitlines():
            if matches(NOT_RUN, line):
                for path in re.findall(r"(?:benchmarks|config)/\S+", line):
                    assert (BUNDLE / path).exists()
                continue
            for command in line.split("&&"):
                match shlex.split(command, comments=True):
                    case ["cd", folder]:
                        os.chdir(folder)
                    case ["nca", "run", *options]:
                        self.run_workflow(options)
                    case ["nca", *words]:
                        with self.files_for(command):
                            assert cli.main(words) == 0, command
                    case ["cut" | "head", *_]:
                        assert call(["bash", "-c", command]).count("\t")
                    case _:
                        pytest.fail(f"Teach this test to run it, or list it in NOT_RUN: {line}")

    run_bash = run_sh

    def run_workflow(self, options):
        """Pages that run the same config share one run."""
        runs = self.fixture("runs")
        path = Path(options[-1] if "--configfile" in options else "config/config.yaml")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            shutil.copy("config.yaml", path)
        if (config := path.read_text()) in runs:
            shutil.copytree(runs[config], "results")
        else:
            assert len(call(["nca", "run", *options]).splitlines()) <= 40
            runs[config] = Path("results").absolute()

    def run_yaml(self, code):
        """The config is saved for `nca run`. Its fits are made here, by the same library."""
        given = yaml.safe_load(code)
        if given.keys() <= Dataset.model_fields.keys() - {"contrasts"}:
            name, keys = next(iter(self.config["datasets"].items()))
            given = {"datasets": {name: given if "table" in given else keys | given}}
        elif "datasets" in given:
            self.config = FIRST_CONFIG
        self.config = config = self.config | given
        with self.files_for(yaml.safe_dump(config)) as sources:
            saved = config | {"sources": sources | config.get("sources", {})}
            Path("config.yaml").write_text(yaml.safe_dump(saved, sort_keys=False))
            settings = load_config(saved)
            if not matches(ONLY_VALIDATED, yaml.safe_dump(config)):
                for dataset, prior, label in settings.fits():
                    self.fit(settings, dataset, settings.priors[prior], settings.methods[label])

    def fit(self, settings, dataset, prior, method):
        if not (prior.merge or settings.datasets[dataset].simulated):
            keys = self.config["datasets"][dataset] | {"contrasts": self.config.get("contrasts")}
            edges = prior.source or nca_core.read_network(
                prior.table, prior.worksheet, prior.columns
            )
            fit = nca_core.fit(keys.pop("table", None), edges, **keys, **method.arguments(seed=1))
            self.note(fit.leads)


def call(command):
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout + process.stderr


@pytest.fixture(scope="module")
def runs():
    return {}


@pytest.fixture(scope="module")
def simulated_priors(tmp_path_factory):
    """A cache in which each public prior of one text file is the simulated one."""
    cache, paths = tmp_path_factory.mktemp("cache"), {}
    for name, row in catalogue().items():
        if row["kind"] == "network" and row["file"].endswith((".csv", ".txt", ".tsv")):
            paths[name] = str(cache / row["file"])
            network().to_csv(paths[name], index=False)
    return cache, paths


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text)])
def test_the_page_runs_and_finds_the_known_regulator(page, request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NCA_MIRROR", "")
    monkeypatch.chdir(tmp_path)
    real_files, *known = REAL.get(page, ({}, PLANTED))
    reader = Reader(real_files, request)
    for kind, code in blocks(PAGES[page]):
        getattr(reader, f"run_{kind}")(code)

    fits = list(tmp_path.rglob("leads.tsv"))
    for path in fits:
        reader.note(pd.read_csv(path, sep="\t"))
    if page in REAL or fits or re.search(r"nca_core\.fit(_cells)?\(", str(blocks(PAGES[page]))):
        assert set(known) <= reader.found
    if page == "tutorial.md":
        check_the_tutorial(reader.names["fit"], reader.names["pathways"])


def check_the_tutorial(fit, pathways):
    assert Path("results/airway/report.html").stat().st_size < 10e6
    table = pd.read_csv("results/airway/airway/collectri/anchored/contrasts.tsv", sep="\t")
    receptor, second = table.iloc[0], table.iloc[1]
    assert receptor["difference"] > 0 > receptor["own_change"] and receptor["fdr"] < 0.05
    assert second["regulator"] == "PGR" and not second["expressed"]
    numbers = ["regulator", "difference", "p_value", "fdr", "score"]
    pd.testing.assert_frame_equal(fit.contrasts[numbers], table[numbers], atol=1e-6)
    scores = pathways.leads.set_index("regulator")["score"]
    assert scores["Androgen"] > 0 > scores["p53"]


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
    assert set(listed) == set(Dataset.model_fields) - {"contrasts"}
