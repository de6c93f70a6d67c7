"""Whole runs on 2 cores, against another checkout if its path is given.

    git worktree add ../released ed945be && python benchmarks/bench_workflow.py ../released

The first release cannot translate ids or read a sheet as published, so it gets both ready made.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import real_data, report, run_process

ROOT = Path(__file__).parents[1]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def airway(mirror, folder):
    """The configs of this checkout and of the first release."""
    genes = pd.read_csv(mirror / "Homo_sapiens.gene_info.2019.gz", sep="\t")
    ids = genes["dbXrefs"].str.extract(r"Ensembl:(ENSG\d+)")[0]
    ready = pd.DataFrame({"ID": ids, "Symbol": genes["Symbol"]}).dropna().drop_duplicates("ID")
    ready.to_csv(folder / "ids.tsv", sep="\t", index=False)
    sheet = pd.read_csv(mirror / "airway_metadata.csv")[["id", "dex"]]
    sheet.to_csv(folder / "sheet.csv", header=["sample", "condition"], index=False)
    common = {"table": str(mirror / "airway_rawcounts.csv"), "control": "control"}
    published = {"table": str(mirror / "airway_metadata.csv"), "condition": "dex"}
    ours = common | {"samples": published, "adjust": ["celltype"]}
    theirs = common | {"samples": str(folder / "sheet.csv"), "annotation": str(folder / "ids.tsv")}
    priors = {"collectri": {"source": "collectri"}}
    return [{"datasets": {"airway": dataset}, "priors": priors} for dataset in (ours, theirs)]


def run(checkout, config, folder):
    """From an empty project to the report. Only the user's cache is warm."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "config").mkdir(parents=True)
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))
    command = ["env", f"PYTHONPATH={checkout / 'src'}", sys.executable, "-m", "nca_core", "run"]
    return run_process([*command, "--cores", 2], cwd=folder, **QUIET)[0]


def compare(job, checkouts, configs, folder, repeats):
    sides = list(zip(checkouts, configs, strict=False))
    rounds = [[run(*side, folder / "project") for side in sides] for _ in range(repeats)]
    ours, *other = (min(times) for times in zip(*rounds, strict=True))
    report(job, ours, None, *(("the other checkout", other[0]) if other else ()))


def main():
    checkouts = [ROOT, *(Path(path).resolve() for path in sys.argv[1:2])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if data := real_data():
            os.environ["NCA_MIRROR"] = str(data / "mirror")
            compare("airway", checkouts, airway(data / "mirror", folder), folder, repeats=3)
        defaults = [yaml.safe_load((path / "config/config.yaml").read_text()) for path in checkouts]
        compare("the default workflow", checkouts, defaults, folder, repeats=2)


if __name__ == "__main__":
    main()
