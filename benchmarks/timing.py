"""What the benchmarks share: timing, peak memory and the rows that they print."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def best_time(action, repeats=5):
    """The shortest wall time of several calls, in seconds, after one call to warm up."""
    action()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_seconds(*actions, rounds):
    """Each action's least CPU time, after a round to warm up.

    They take turns, so that a busy machine slows them alike.
    """
    times = [[] for _ in actions]
    for _ in range(rounds + 1):
        for action, own in zip(actions, times, strict=True):
            start = time.process_time()
            action()
            own.append(time.process_time() - start)
    return [min(own[1:]) for own in times]


# A process inherits the memory peak of the one that starts it, so a small one starts the command.
LAUNCHER = """
import os, resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
os.write(int(sys.argv[1]), f"{time.perf_counter() - start} {peak}".encode())
sys.exit(status)
"""


def run_process(command, threads=1, **options):
    """Run a command. Returns its wall time in seconds and its largest process's peak in MB."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
    environment = os.environ | dict.fromkeys(names, str(threads))
    with tempfile.TemporaryFile() as answer:
        launch = [sys.executable, "-c", LAUNCHER, str(answer.fileno()), *map(str, command)]
        subprocess.run(launch, env=environment, pass_fds=[answer.fileno()], check=True, **options)
        answer.seek(0)
        seconds, peak = map(float, answer.read().split())
    return seconds, peak


def real_data():
    """The folder of real data, or None after saying that its rows are skipped."""
    if folder := os.environ.get("NCA_TEST_DATA"):
        return Path(folder)
    print("Skipping the rows on real data: NCA_TEST_DATA is not set.")
    return None


def report(job, seconds, peak_mb=None, baseline=None, baseline_seconds=None):
    """Print a Markdown row: job, seconds, peak MB, baseline, its seconds, its time over ours."""
    peak = "" if peak_mb is None else f"{peak_mb:.0f}"
    versus = ["", "", ""]
    if baseline:
        versus = [baseline, f"{baseline_seconds:.3g}", f"{baseline_seconds / seconds:.3g}x"]
    print("| " + " | ".join([job, f"{seconds:.3g}", peak, *versus]) + " |", flush=True)
