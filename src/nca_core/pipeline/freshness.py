"""Keeping a run's folder to its current results, and knowing which files they come from.

It looks inside Snakemake: at its rules, its jobs and its records.
"""

import fcntl
import os
import re
import shutil
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.io import IOFile
from snakemake.jobs import Job

from nca_core.errors import InputError, examples

OUTDATED = Path("outdated")
"""Results that a new config or input has made obsolete are moved here, never deleted."""
_LEFTOVER = re.compile(r"\.(\d+\..+|nca-written)")


class Step(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    logs: list[str]


def texts_in(value: Any) -> Iterator[str]:
    """Every text within nested lists and mappings."""
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, Collection):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(member)


def trace(targets: Iterable[str], rules: Collection[Any]) -> list[Step]:
    """Every job behind `targets`, whether or not this run was asked for them."""
    steps, seen, pending = [], set(), set(map(str, targets))
    while pending:
        path = pending.pop()
        seen.add(path)
        if rule := next((rule for rule in rules if rule.is_producer(path)), None):
            wildcards = rule.get_wildcards(path)
            files = rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
            step = Step(*([*map(str, each)] for each in (*files, rule.expand_log(wildcards))))
            steps.append(step)
            seen.update(step.outputs)
            pending = (pending | set(step.inputs)) - seen
    return steps


def origins(targets: Iterable[str], rules: Collection[Any], results: str) -> list[str]:
    """The user's files and the downloads behind `targets`."""
    steps = trace(targets, rules)
    made = {path for step in steps for path in step.outputs if path.startswith(f"{results}/")}
    return sorted({path for step in steps for path in step.inputs} - made)


def job_logs(targets: Iterable[str], rules: Collection[Any]) -> list[str]:
    """The logs of the jobs behind `targets`."""
    return sorted(log for step in trace(targets, rules) for log in step.logs)


def stamps(paths: Iterable[str]) -> dict[str, tuple[int, int]]:
    """What any write to a file changes, even one that restores its date."""
    return {path: (Path(path).stat().st_ino, Path(path).stat().st_ctime_ns) for path in paths}


def require_unchanged(before: Mapping[str, tuple[int, int]], results: str) -> None:
    """Withdraw the report if an input changed during the run: its checksum is then in doubt."""
    now = stamps(path for path in before if Path(path).exists())
    if changed := [path for path in before if before[path] != now.get(path)]:
        for name in ("report.html", "provenance.json", "summary.txt"):
            Path(results, name).unlink(missing_ok=True)
        raise InputError(f"{examples(changed)} changed during the run. Run it again.")


def renew_unrecorded(results: str) -> None:
    """Have Snakemake make again each result that it has no full record of.

    It would otherwise keep such a result, whatever became of its settings and inputs. That happens
    when a rule gains an output, or a project is copied without its .snakemake folder.
    """
    outdated = Job.outputs_older_than_script_or_notebook

    async def or_unrecorded(job: Any) -> AsyncIterator[str]:
        ours = [
            path for path in job.output if path.startswith(f"{results}/") and Path(path).exists()
        ]
        if ours and not job.dag.workflow.persistence.has_metadata(job):
            yield ours[0]
        async for path in outdated(job):
            yield path

    Job.outputs_older_than_script_or_notebook = or_unrecorded


def lock(results: str) -> None:
    """Claim the folder until this process ends, however it ends."""
    Path(results).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(Path(results, ".lock"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"This analysis is already running in {Path(results).resolve()}. Wait for it to end, "
            "or stop it."
        ) from None
    except OSError:
        pass  # Some cluster file systems have no locks.


def set_aside(workflow: Any, targets: Iterable[str], results: str, keep: Iterable[str]) -> None:
    """Before any job starts, move away each earlier result that is not current.

    Those are what this run will make again, all that was computed from that, and what the config
    no longer makes. Files that no job wrote stay, and so do those in `keep`.
    """
    steps = trace(
        [*targets, *(str(file) for job in workflow.dag.jobs for file in job.output)], workflow.rules
    )
    stale = {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}
    while later := [step for step in steps if not stale.isdisjoint(step.inputs + step.outputs)]:
        stale.update(path for step in later for path in step.outputs + step.logs)
        steps = [step for step in steps if stale.isdisjoint(step.outputs)]
    current = {path for step in steps for path in step.outputs + step.logs}
    any_rule = next(iter(workflow.rules))
    kept = {Path(path).resolve() for path in keep}

    def is_ours(path: Path) -> bool:
        is_log = path.suffix == ".log" and path.is_relative_to(f"{results}/logs")
        record = workflow.persistence.metadata(IOFile(str(path), rule=any_rule))
        return is_log or str(path) in stale or record is not None

    for path in sorted(Path(results).rglob("*")):
        if not path.exists() or any(each.is_relative_to(path.resolve()) for each in kept):
            continue
        if _LEFTOVER.fullmatch(path.name) and path.is_file():
            path.unlink()
        elif str(path) not in current and is_ours(path):
            place = OUTDATED / path.relative_to("results")
            shutil.rmtree(place, ignore_errors=True)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, place)
    _remove_empty(Path(results), but=current)


def drop_replaced(results: str) -> None:
    """After a good run, forget the outdated files that it made again, and outdated logs."""
    folder = OUTDATED / Path(results).name
    for path in list(folder.rglob("*")):
        if path.is_file() and (
            path.suffix == ".log" or Path(results, path.relative_to(folder)).exists()
        ):
            path.unlink()
    _remove_empty(folder)
    for empty in (folder, OUTDATED):
        with suppress(OSError):
            empty.rmdir()


def _remove_empty(folder: Path, but: Collection[str] = ()) -> None:
    for path in sorted(folder.rglob("*/"), reverse=True):
        if str(path) not in but:
            with suppress(OSError):
                path.rmdir()
