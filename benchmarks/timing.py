"""What the benchmarks share: timing, peak memory and the rows that they print."""

import os
import subprocess
import time


def best_time(action, repeats=5):
    """The shortest wall time of several calls, in seconds, after one call to warm up."""
    action()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(command, threads=1, **options):
    """Run a command. Returns its wall time in seconds and its largest process's peak in MB."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
    environment = os.environ | dict.fromkeys(names, str(threads))
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], env=environment, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def report(job, seconds, peak_mb=None, baseline=None, baseline_seconds=None):
    """Print a Markdown row: job, seconds, peak MB, baseline, its seconds, its time over ours."""
    peak = "" if peak_mb is None else f"{peak_mb:.0f}"
    versus = ["", "", ""]
    if baseline:
        versus = [baseline, f"{baseline_seconds:.3g}", f"{baseline_seconds / seconds:.3g}x"]
    print("| " + " | ".join([job, f"{seconds:.3g}", peak, *versus]) + " |", flush=True)
