"""What every job is given: its resources, its threads and a cache of kernels."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nca_core.io.catalogue import BUNDLE

PROBE = """
import json, numba, pyarrow, scipy.linalg, threadpoolctl

counts = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
assert counts
counts += [numba.get_num_threads(), pyarrow.cpu_count(), pyarrow.io_thread_count()]
json.dump(counts, open(snakemake.output[0], "w"))
"""


def test_every_rule_declares_threads_memory_and_run_time():
    """Read from the text, because some rules exist only under some configs."""
    rule = re.compile(r"^( *)(?:rule|checkpoint) (\w+):\n((?:\1 +.*\n|\n)+)", re.MULTILINE)
    text = "".join(path.read_text() for path in (BUNDLE / "workflow/rules").rglob("*.smk"))
    bodies = {name: body for _, name, body in rule.findall(text)}
    assert {"download_source", "judge_paper", "write_report"} <= set(bodies)
    needed = ("threads:", "mem_mb=", "runtime=", "log:")
    assert [(name, key) for name in bodies for key in needed if key not in bodies[name]] == []


def probe_project(tmp_path, script):
    (tmp_path / "probe.py").write_text(script)
    (tmp_path / "config.yaml").write_text("seed: 1")
    (tmp_path / "Snakefile").write_text(
        f"include: {str(BUNDLE / 'workflow/rules/common.smk')!r}\n"
        "rule probe:\n"
        "    output: '{n}.json'\n"
        "    threads: lambda wildcards: int(wildcards.n)\n"
        "    script: 'probe.py'\n"
    )


def check_threads(tmp_path, command):
    inherited = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "7")
    command += ["1.json", "2.json", "--cores", "2", "--configfile", "config.yaml"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | inherited, check=True)
    for threads in (1, 2):
        assert set(json.loads((tmp_path / f"{threads}.json").read_text())) == {threads}


@pytest.mark.slow
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_blas_numba_and_arrow_are_held_to_the_threads_of_the_rule(tmp_path):
    probe_project(tmp_path, PROBE)
    check_threads(tmp_path, [sys.executable, "-m", "snakemake"])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs Linux, two cores")
def test_nca_run_starts_jobs_with_the_libraries_loaded_and_their_threads_held(tmp_path):
    loaded = "import sys; assert ('numba' in sys.modules) == (snakemake.threads == 1)\n"
    probe_project(tmp_path, loaded + PROBE)
    (tmp_path / "numba.py").write_text("raise SystemExit('A file of the project was imported.')")
    command = [Path(sys.executable).with_name("nca"), "run", "--snakefile", "Snakefile"]
    check_threads(tmp_path, command)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["before", "after"])
def test_nca_run_heeds_a_shell_prefix_set_before_or_after_its_own(tmp_path, place):
    probe_project(tmp_path, "import os; open(snakemake.output[0], 'w').write(os.environ['SITE'])")
    rules, prefix = (tmp_path / "Snakefile").read_text(), "shell.prefix('export SITE=ours;')\n"
    (tmp_path / "Snakefile").write_text(prefix + rules if place == "before" else rules + prefix)
    command = [sys.executable, "-m", "nca_core", "run", "1.json", "--snakefile", "Snakefile"]
    subprocess.run([*command, "--configfile", "config.yaml"], cwd=tmp_path, check=True)
    assert (tmp_path / "1.json").read_text() == "ours"
