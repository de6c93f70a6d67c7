"""Keeping a run's folder to its current results, and knowing which files they come from.

Snakemake deletes whatever lies at the outputs and logs of a job, so their way is cleared first. It
has no public list of a rule's files or of the jobs that it will run, so `trace` and `Run.start`
read those from its objects.
"""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from nca_core.errors import InputError, examples
from nca_core.io.catalogue import BUNDLE
from nca_core.io.ownership import (
    JOURNALS,
    OUTDATED,
    Journal,
    fingerprint,
    is_there,
    keep,
    last_run,
    place_of,
    places_of,
)
from nca_core.pipeline.console import notify
from nca_core.provenance import files_in

_MADE = ("results/", "resources/")
_LOOKING = (
    *("--lint", "--list", "--summary", "--detailed-summary", "--dag", "--d3dag", "--rulegraph"),
    *("--filegraph", "--report", "--unlock", "--archive", "--print-compilation", "-l", "-S", "-D"),
)
"""How Snakemake's options begin that only look at a workflow."""


class Step(NamedTuple):
    """The files of a job. `triggers` are the inputs whose renewal renews it."""

    inputs: list[str]
    triggers: list[str]
    outputs: list[str]
    logs: list[str]


def texts_in(value: Any) -> Iterator[str]:
    """Every text within nested lists and mappings."""
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, Collection):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(member)


def users_among(paths: Iterable[str], named: Collection[str]) -> list[str]:
    """The user's among some inputs: those `named` in the config, and any that no job could make."""
    return _as_read(
        {p for p in paths if p in named or (Path(p).exists() and not p.startswith(_MADE))}
    )


def _as_read(paths: Collection[str]) -> list[str]:
    """A folder stands for all its files, unless the ones that are read are among `paths` too."""
    opened = {folder for path in paths for folder in Path(path).parents}
    return sorted(path for path in paths if Path(path) not in opened)


def trace(targets: Iterable[str], rules: Collection[Any]) -> list[Step]:
    """Every job behind `targets`, whether or not this run was asked for them."""
    steps, seen, pending = [], set(), set(map(str, targets))
    while pending:
        path = pending.pop()
        seen.add(path)
        if rule := next((rule for rule in rules if rule.is_producer(path)), None):
            wildcards = rule.get_wildcards(path)
            inputs, outputs = rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
            triggers = [file for file in inputs if not file.is_ancient]
            files = inputs, triggers, outputs, rule.expand_log(wildcards)
            step = Step(*([*map(str, each)] for each in files))
            steps.append(step)
            seen.update(step.outputs)
            pending = (pending | set(step.inputs)) - seen
    return steps


def origins(targets: Iterable[str], rules: Collection[Any], results: str) -> list[str]:
    """The user's files and the downloads behind `targets`."""
    steps = trace(targets, rules)
    made = {path for step in steps for path in step.outputs if path.startswith(f"{results}/")}
    return _as_read({path for step in steps for path in step.inputs} - made)


def job_logs(targets: Iterable[str], rules: Collection[Any]) -> list[str]:
    """The logs of the jobs behind `targets`."""
    return sorted(log for step in trace(targets, rules) for log in step.logs)


def stamps(paths: Iterable[str]) -> dict[str, list[tuple[Path, int, int]]]:
    """What any write to a file or folder changes, even one that restores its date."""
    return {
        path: [(file, file.stat().st_ino, file.stat().st_ctime_ns) for file in files_in(path)]
        for path in paths
    }


class Run:
    """One call of Snakemake, which has `targets` in `results` and reads the `user_files`."""

    def __init__(
        self, workflow: Any, targets: Iterable[str], results: str, user_files: Collection[str]
    ) -> None:
        self.workflow, self.targets, self.results = workflow, [*targets], Path(results)
        self.steps = trace(self.targets, workflow.rules) if workflow.is_main_process else []
        read = {path for step in self.steps for path in step.inputs}
        self.stamps = stamps(users_among(read, user_files))
        named = (path for path in user_files if path in read or Path(path).is_file())
        self.inputs = sorted({*named, *self.stamps})
        self.needed = places_of(self.inputs)
        self.locked = False

    def plan(self) -> None:
        """Before Snakemake looks at the results, take away those that it would wrongly trust.

        It keeps a result that was edited, that is someone else's, or that it has no record of.
        """
        if not self.workflow.is_main_process or any(w.startswith(_LOOKING) for w in sys.argv[1:]):
            return
        if "--no-hooks" in sys.argv:
            raise InputError("--no-hooks would let Snakemake delete files of yours. Leave it out.")
        for path in (path for path in self.stamps if Path(path).is_dir()):
            if self.results.resolve().is_relative_to(Path(path).resolve()):
                raise InputError(f"The input {path} holds the results. Give it its own folder.")
        dry = self.workflow.output_settings.dryrun
        if not dry:
            self._lock()
        # This goes when Snakemake's records do, as in a project that is copied without them.
        witness = Path(".snakemake/nca", self.results.name)
        history = History()
        doubtful = {
            path
            for step in self.steps
            if any(is_there(path) and self._holds(path) for path in step.outputs)
            and not (witness.exists() and all(map(history.is_latest, step.outputs)))
            for path in step.outputs
        }
        if not dry:
            if doubtful or not witness.exists():
                self._clear(self.steps, doubtful, history)
            witness.parent.mkdir(parents=True, exist_ok=True)
            witness.touch()
            self._keep_downloads()
        elif doubtful:
            notify(f"A real run would also make these again: {examples(sorted(doubtful))}.")

    def start(self) -> None:
        """Before any job starts, move away each earlier result that is not current.

        Those are what this run will make again, all that was computed from that, and what the
        config no longer makes.
        """
        self._lock()
        dag = self.workflow.dag
        wanted = [*self.targets, *(str(path) for job in dag.jobs for path in job.output)]
        renewed = {str(path) for job in dag.needrun_jobs() for path in job.output}
        self._clear(trace(wanted, self.workflow.rules), renewed, History())

    def finish(self) -> None:
        """After a good run, forget the outdated files that it made again, and outdated logs.

        If an input changed during the run, its checksum is in doubt, and the report is withdrawn.
        """
        history, now = History(), stamps(self.stamps)
        if changed := [path for path in now if now[path] != self.stamps[path]]:
            self._clear(self.steps, {str(self.results / "report.html")}, history)
            raise InputError(f"{examples(changed)} changed during the run. Run it again.")
        for path in filter(self._holds, map(Path, history.versions)):
            place = _outdated(path)
            done = is_there(path) or path.is_relative_to(self.results / "logs")
            if done and history.proves(path, place) and place_of(place) not in self.needed:
                place.unlink()
                _prune(place, Path())

    def _clear(self, steps: list[Step], stale: set[str], history: "History") -> None:
        """Clear the way of the steps that make the `stale` files, and of all that follow."""
        stale = set(stale)
        while later := [step for step in steps if stale.intersection(step.triggers + step.outputs)]:
            stale.update(path for step in later for path in step.outputs + step.logs)
            steps = [step for step in steps if stale.isdisjoint(step.outputs)]
        current = {path for step in steps for path in step.outputs + step.logs}
        current |= {name for step in steps for log in step.logs for name in last_run(log)}
        # A project's own rules may write elsewhere, and are their author's to look after.
        ours = (self.results, Path("resources"))
        way = {path for path in map(Path, stale) if any(map(path.is_relative_to, ours))}
        way = set(filter(is_there, way)) | _blocking(way)
        self._refuse_inputs_in(way)

        names = history.versions.keys() - current
        old = [path for path in map(Path, sorted(names)) if self._holds(path) and is_there(path)]
        old = [path for path in old if place_of(path) not in self.needed]
        retired = [path for path in old if history.proves(path) and self._retire(path, history)]
        # What a killed job left, or an old result whose place is taken, is not worth a warning.
        unsure = {p for p in old if p.is_file() and (history.is_begun(p) or history.proves(p))}
        for path in retired:
            _prune(path, self.results)
        foreign = {path for path in way - unsure if is_there(path) and not history.proves(path)}
        if moving := foreign | unsure:
            folder = keep(sorted(path for path in moving if moving.isdisjoint(path.parents)))
            for path in moving:
                _prune(path, self.results if self._holds(path) else Path("resources"))
            if foreign:
                notify(
                    f"Moved to {folder}, because they were in the way of results and nca did not "
                    f"write them, or they changed since: {examples(sorted(foreign))}."
                )

    def _refuse_inputs_in(self, way: Iterable[Path]) -> None:
        places = {place_of(path): path for path in way}
        for given in self.inputs:
            routes = [*places_of([given]), *map(place_of, Path(given).parents[:-1])]
            for place in (each for route in routes for each in (route, *route.parents)):
                if place in places:
                    raise InputError(
                        f"The run would write {places[place]}, where your input {given} is. Move "
                        "the input out of there, and give its new path in the config."
                    )

    def _retire(self, path: Path, history: "History") -> bool:
        """Move a result of nca's to its place among the outdated, unless that is someone else's."""
        place = _outdated(path)
        taken = is_there(place) and (
            not history.proves(path, place) or place_of(place) in self.needed
        )
        if taken or _blocking([place]):
            return False
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, place)
        return True

    def _keep_downloads(self) -> None:
        """Snakemake renews a file that is older than its script, even one saved by hand."""
        scripts = (BUNDLE / "workflow/scripts").glob("download_*.py")
        installed = max(script.stat().st_mtime for script in scripts)
        for path in (Path(path) for step in self.steps for path in step.outputs):
            if not self._holds(path) and path.is_file() and path.lstat().st_mtime < installed:
                with suppress(OSError):
                    os.utime(path, follow_symlinks=False)
        self.stamps = stamps(self.stamps)  # The config may name such a file.

    def _holds(self, path: str | Path) -> bool:
        return Path(path).is_relative_to(self.results)

    def _lock(self) -> None:
        """Claim the analysis until this process ends, however it ends."""
        import fcntl  # Windows has none, and is told so before this.

        if self.locked:
            return
        JOURNALS.mkdir(parents=True, exist_ok=True)
        file = JOURNALS.with_name(f"{self.results.name}.lock")
        try:
            fcntl.flock(os.open(file, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"This analysis is already running in {self.results.resolve()}. Wait for it to "
                "end, or stop it."
            ) from None
        except OSError:
            pass  # Some cluster file systems have no locks.
        self.locked = True


class History:
    """All that a project's jobs have written: each name's checksums, oldest first."""

    def __init__(self) -> None:
        self.versions: dict[str, list[str | None]] = defaultdict(list)
        for file in sorted(JOURNALS.glob("*"), key=lambda file: file.lstat().st_mtime_ns):
            for name, sha in Journal(file):
                self.versions[name].append(sha)

    def proves(self, path: Path, now_at: Path | None = None) -> bool:
        """Whether a file is one that nca wrote as `path`, byte for byte."""
        written = set(filter(None, self.versions.get(str(path), ())))
        return bool(written) and fingerprint(now_at or path) in written

    def is_begun(self, path: Path) -> bool:
        return self.versions[str(path)][-1] is None

    def is_latest(self, name: str) -> bool:
        """Whether an output has been made, and whatever is left of it is as it was last made."""
        if name not in self.versions:
            return False
        within = (
            [n for n in self.versions if n.startswith(f"{name}/")] if Path(name).is_dir() else []
        )
        names = [each for each in (name, *within) if is_there(each)]
        return all(fingerprint(Path(each)) == self.versions[each][-1] for each in names)


def _outdated(path: Path) -> Path:
    return OUTDATED / path.relative_to("results")


def _blocking(paths: Iterable[Path]) -> set[Path]:
    """What lies where one of these needs a folder."""
    folders = {folder for path in paths for folder in path.parents}
    return {folder for folder in folders if is_there(folder) and not folder.is_dir()}


def _prune(path: Path, root: Path) -> None:
    """Remove the folders below `root` that taking `path` away has emptied."""
    with suppress(OSError):
        for folder in path.parents:
            if root not in folder.parents:
                return
            folder.rmdir()
