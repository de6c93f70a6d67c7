"""Start a run's local jobs from one process that has already imported the large libraries.

Importing them takes most jobs longer than their work does. Each job is still a process of its own.
"""

import os
import runpy
import subprocess
import sys
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerProcess
from typing import Any

LIBRARIES = [
    *("pandas", "pyarrow.csv", "pyarrow.compute", "scipy.stats", "formulaic", "numba"),
    *("matplotlib.figure", "matplotlib.backends.backend_pdf", "pydantic.main", "snakemake"),
    __name__,
]
_THREADS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("NUMBA_NUM_THREADS", "ARROW_IO_THREADS"),
)


def warm_up() -> None:
    """Begin the imports, which go on while Snakemake starts, and have it use them for its scripts.

    The libraries fix their threads when imported, so jobs with several start afresh.
    """
    if sys.platform != "linux":  # Elsewhere, system libraries do not survive a fork.
        return
    os.environ.update(dict.fromkeys(_THREADS, "1"), PYTHONSAFEPATH="1")
    forkserver.set_forkserver_preload(LIBRARIES)
    try:
        forkserver.ensure_running()
    except OSError:  # Its socket needs a temporary folder with a short path.
        return

    from snakemake.script import PythonScript

    afresh = PythonScript.execute_script

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        if script.threads > 1:
            return afresh(script, fname, edit)
        with Connection(os.dup(2)) as stderr:  # A connection can cross to the new process.
            process = ForkServerProcess(target=_run, args=(fname, stderr))
            process.start()
        process.join()
        if process.exitcode:
            raise subprocess.CalledProcessError(process.exitcode, fname)

    PythonScript.execute_script = execute_script


def _run(script: str, stderr: Connection) -> None:
    os.dup2(stderr.fileno(), 2)
    runpy.run_path(script, run_name="__main__")
