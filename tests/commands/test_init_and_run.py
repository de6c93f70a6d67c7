import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from nca_core.cli import main
from nca_core.io.catalogue import BUNDLE


def nca_run(folder, *words, python=sys.executable):
    command = [python, "-m", "nca_core", "run", *words]
    environment = os.environ | {"XDG_CONFIG_HOME": str(folder)}
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my study"
    assert main(["init", str(folder)]) == 0
    return folder


def test_init_copies_every_config_and_keeps_what_is_there(project, capsys):
    for name in ("config.yaml", "paper.yaml", "examples/p53.yaml"):
        assert (project / "config" / name).read_bytes() == (BUNDLE / "config" / name).read_bytes()
    (project / "config/config.yaml").write_text("name: mine\n")
    (project / "config/paper.yaml").unlink()
    assert main(["init", str(project)]) == 0
    assert (project / "config/config.yaml").read_text() == "name: mine\n"
    assert (project / "config/paper.yaml").exists()
    assert f"Kept {project / 'config/config.yaml'}" in capsys.readouterr().out


def test_init_refuses_a_file_as_its_folder(tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert main(["init", str(tmp_path / "notes")]) == 2
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.slow
def test_a_configfile_replaces_the_default_even_with_spaces_in_every_path(project):
    (project / "my config.yaml").write_text("name: other\n")
    (project / "my env").symlink_to(sys.prefix)
    python = project / "my env" / Path(sys.executable).relative_to(sys.prefix)
    process = nca_run(project, "--configfile", "my config.yaml", python=python)
    assert process.returncode == 0, process.stderr
    settings = json.loads((project / "results/other/provenance.json").read_text())["settings"]
    assert settings["datasets"] == {}
    assert settings["seed"] == 1


@pytest.mark.slow
def test_the_packaged_slurm_profile_is_found_by_name(project):
    process = nca_run(project, "--profile", "slurm", "--dry-run")
    assert process.returncode == 0, process.stderr
    assert str(BUNDLE / "workflow/profiles/slurm") in process.stderr
    name = yaml.safe_load((project / "config/config.yaml").read_text())["name"]
    assert f"results/{name}/report.html" in process.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("seed: 1\nseed: 2\n", (), "again on line 2"),
        ("name: [a\n", ("--configfile", "config/config.yaml"), "not valid YAML"),
        ("datsets: {}\n", (), "Did you mean 'datasets'?"),
        ("priors: {p: {source: tfact}}\n", (), "Did you mean 'tfacts'?"),
        ("", ("--configfile", "absent.yaml"), "There is no config absent.yaml"),
    ],
)
def test_a_bad_config_gives_its_message_and_status_2(project, text, words, message):
    (project / "config/config.yaml").write_text(text)
    process = nca_run(project, *words)
    assert process.returncode == 2
    assert message in process.stderr
    assert "Traceback" not in process.stderr
    assert not (project / "results").exists()


def test_the_example_does_not_replace_a_config_but_says_how_to_run_it(
    project, real_data, monkeypatch, capsys
):
    monkeypatch.setenv("NCA_MIRROR", str(real_data / "mirror"))
    before = (project / "config/config.yaml").read_bytes()
    assert main(["init", str(project), "--example", "airway"]) == 0
    assert (project / "config/config.yaml").read_bytes() == before
    assert "nca run --configfile config/examples/airway.yaml" in capsys.readouterr().out
    config = yaml.safe_load((project / "config/examples/airway.yaml").read_text())
    assert (project / config["datasets"]["airway"]["table"]).stat().st_size > 1e6


@pytest.mark.slow
def test_plain_snakemake_runs_in_a_new_project(project):
    (project / "other.yaml").write_text("name: other\n")
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--configfile", "other.yaml"]
    process = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert (project / "results/other/report.html").exists()


def test_on_windows_the_workflow_says_at_once_to_use_wsl(monkeypatch, capsys):
    monkeypatch.setattr("nca_core.pipeline.config_file.sys", SimpleNamespace(platform="win32"))
    assert main(["run"]) == 2
    assert "WSL" in capsys.readouterr().err


@pytest.mark.parametrize("words", [("--profile", "slurm"), ("--executor=slurm",)])
def test_slurm_without_its_plugin_names_the_extra(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nca_core.commands.run.find_spec", lambda name: None)
    assert main(["run", "--dry-run", *words]) == 2
    assert "pip install '.[slurm]'" in capsys.readouterr().err
