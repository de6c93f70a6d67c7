import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test uses the user's cache or opens an address. One with a server unsets NCA_OFFLINE."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NCA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NCA_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public data, which is not part of the repository."""
    folder = os.environ.get("NCA_TEST_DATA")
    if not folder:
        pytest.skip("set NCA_TEST_DATA to the folder of real data")
    return Path(folder)


@pytest.fixture
def run_workflow(tmp_path):
    """Run the workflow in tmp_path on a config given as a dict, and return the process."""

    def run(config, *options, cores=2, check=True):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        command = [sys.executable, "-m", "snakemake", *options, "--snakefile", ROOT / "Snakefile"]
        command += ["--cores", str(cores), "--configfile", "config.yaml"]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0 or not check, process.stderr[-4000:]
        return process

    return run


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time of their making, and parallel workers must agree on names."""
    return argname if isinstance(val, bytes) else None
