"""How jobs start: in a shell or, where that changes nothing, from a process that is ready.

That process has imported the large libraries, which takes most jobs longer than their work does.
Each job is still a process of its own.
"""

import os
import runpy
import shlex
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

LIBRARIES = [
    *("pandas", "pyarrow.csv", "pyarrow.compute", "scipy.special", "scipy.sparse", "numba"),
    *("matplotlib.figure", "matplotlib.backends.backend_pdf", "pydantic.main", "snakemake"),
    __name__,
]
_THREADS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("NUMBA_NUM_THREADS", "ARROW_IO_THREADS"),
)
# Snakemake sets OMP_NUM_THREADS and its kin to a job's threads, which holds BLAS and Arrow's
# arithmetic. Numba and Arrow's readers heed only these.
_PREFIX = "export NUMBA_NUM_THREADS=$OMP_NUM_THREADS ARROW_IO_THREADS=$OMP_NUM_THREADS;"
_STRICT = "set -euo pipefail;"


def prepare_shell() -> None:
    """From the Snakefile. A prefix that an including Snakefile has set stays."""
    from snakemake.shell import shell

    theirs = shell._process_prefix
    shell._process_prefix = f"{_PREFIX} {_STRICT if theirs is None else theirs}"
    # Snakemake puts this path into shell commands unquoted, so a space in it would fail every job.
    sys.executable = shlex.quote(sys.executable)


def warm_up() -> None:
    """Begin the imports, which go on while Snakemake starts, and have it use them for its scripts.

    The libraries fix their threads when imported, so jobs with several start afresh.
    """
    if sys.platform != "linux":  # Elsewhere, system libraries do not survive a fork.
        return
    from multiprocessing import forkserver

    os.environ.update(dict.fromkeys(_THREADS, "1"), PYTHONSAFEPATH="1")
    forkserver.set_forkserver_preload(LIBRARIES)
    try:
        forkserver.ensure_running()
    except OSError:  # Its socket needs a temporary folder with a short path.
        return

    from snakemake.script import PythonScript

    afresh = PythonScript.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        if _needs_shell(script):
            return afresh(script, fname, edit)
        with Connection(os.dup(2)) as stderr:  # A connection can cross to the new process.
            arguments = fname, stderr, script.resources.get("tmpdir")
            process = get_context("forkserver").Process(target=_run, args=arguments)
            process.start()
        process.join()
        if process.exitcode:
            raise subprocess.CalledProcessError(process.exitcode, fname)

    PythonScript.execute_script = execute_script


def _needs_shell(script: Any) -> bool:
    """Whether the job is to run in any other way than as a plain script on one thread."""
    from snakemake.shell import shell

    wrapped = shell._process_prefix != f"{_PREFIX} {_STRICT}" or shell._process_suffix
    elsewhere = script.container_img or script.conda_env or script.env_modules or script.shadow_dir
    watched = script.bench_record or script.resources.get("shell_exec")
    return bool(script.threads > 1 or wrapped or elsewhere or watched)


def _run(script: str, stderr: Connection, temporary: str | None) -> None:
    os.dup2(stderr.fileno(), 2)
    if temporary:
        os.environ["TMPDIR"] = tempfile.tempdir = temporary
    runpy.run_path(script, run_name="__main__")
