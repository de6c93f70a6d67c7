"""Whole runs on 2 cores, and the first run after a `pip install` beside the later ones.

The installation goes to a temporary folder, and takes a few minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import real_data, report, run_process

ROOT = Path(__file__).parents[1]
QUIET = {"stdout": subprocess.DEVNULL}


def run(nca, folder, *example):
    """From a new project to its report."""
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([nca, "init", folder, *example], check=True, **QUIET)
    return run_process([nca, "run", "--cores", 2], cwd=folder, **QUIET)[0]


def main(folder):
    os.environ.pop("PYTHONPATH", None)
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    install = ["install", "--quiet", "--compile", "--constraint", ROOT / "constraints.txt", ROOT]
    subprocess.run([folder / "env/bin/pip", *install], check=True, **QUIET)
    # No gene table, font list or kernel is cached yet.
    os.environ.update({name: str(folder / name) for name in ("NCA_CACHE", "MPLCONFIGDIR")})
    nca, project = folder / "env/bin/nca", folder / "project"
    if data := real_data():
        os.environ["NCA_MIRROR"] = str(data / "mirror")
        first, *later = (run(nca, project, "--example", "airway") for _ in range(4))
        report("airway, a later run", min(later), None, "the first run", first)
    first, later = (run(nca, project) for _ in range(2))
    report("the default workflow, a later run", later, None, "the first run", first)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
