"""The one rule for every folder that nca writes in.

nca removes or replaces a file only if a journal shows that it wrote those very bytes under that
name. Anything else that is in the way is moved aside whole, or stops the run.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nca_core.provenance import checksum

JOURNALS = Path(".nca/journals")
"""In a project: a journal for each job, so that no two nodes of a cluster write to one file."""
OUTDATED = Path("outdated")
"""Results that a new config or input has made obsolete wait here."""
KEPT = OUTDATED / "_kept"
"""What was in a run's way, and was not provably nca's. No analysis can have this name."""


class Journal:
    """A list of the names and checksums of files that nca wrote. No checksum means only begun.

    Lines are only ever added, so neither a kill nor an edit of the journal loses anything.
    """

    def __init__(self, file: Path) -> None:
        self.file = file

    def add(self, files: Mapping[str, str | None]) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="utf-8") as lines:
            lines.write("\n" + json.dumps([*files.items()]))

    def __iter__(self) -> Iterator[tuple[str, str | None]]:
        """The entries, oldest first. A damaged line proves nothing."""
        for line in self.file.read_bytes().splitlines() if self.file.is_file() else ():
            with suppress(ValueError, TypeError):
                yield from [(str(name), sha and str(sha)) for name, sha in json.loads(line)]


def journal_of(log: str) -> Journal:
    """The journal of the workflow's job that has this log."""
    return Journal(JOURNALS / hashlib.sha256(log.encode()).hexdigest()[:16])


def last_run(log: str) -> set[str]:
    """The files that the job with this log finished in its last run. Each run begins its log."""
    names: set[str] = set()
    for name, sha in journal_of(log):
        if sha:
            names.add(name)
        elif name == log:
            names.clear()
    return names


def fingerprint(path: Path) -> str | None:
    """The checksum of a plain file. nca writes no links, and a folder is judged by its files."""
    return checksum(path) if path.is_file() and not path.is_symlink() else None


def is_there(path: str | Path) -> bool:
    """Even a link that leads nowhere."""
    return os.path.lexists(path)


def places_of(paths: Iterable[str | Path]) -> set[Path]:
    """Where these paths are and, if they are links, where they lead."""
    return {place for path in map(Path, paths) for place in (place_of(path), path.resolve())}


def place_of(path: Path) -> Path:
    """The directory entry that moving or replacing `path` would change."""
    return path.parent.resolve() / path.name


def keep(paths: Iterable[Path]) -> Path:
    """Move files or folders of a project into a new folder, which nca never touches again."""
    folder = KEPT / f"{datetime.now():%Y-%m-%dT%H%M%S}-{secrets.token_hex(2)}"
    folder.mkdir(parents=True)
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, folder / path)
    return folder
