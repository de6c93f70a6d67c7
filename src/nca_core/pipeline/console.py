"""What `nca run` prints: progress, warnings and the result, or the one error that matters."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TextIO

from snakemake_interface_logger_plugins.common import LogEvent

from nca_core.errors import InputError

PROGRESS_LINES = 4
WARNING_LINES = 6
_LEVEL = re.compile(r"^(INFO|WARNING|ERROR): ", re.MULTILINE)


class Watcher(logging.Handler):
    """Follows the events that Snakemake documents for logger plugins."""

    def __init__(self, progress: bool) -> None:
        super().__init__()
        self.progress, self.reported = progress, 0
        self.results: Path | None = None
        self.logs: list[Path] = []
        self.failures: list[str] = []
        self.errors: list[str] = []
        self.notices: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event, logs = fields.get("event"), [Path(log).resolve() for log in fields.get("log") or ()]
        if event == LogEvent.JOB_INFO:
            if not self.logs and self.progress:
                print("Running.", flush=True)
            self.logs += logs
        elif event == LogEvent.PROGRESS:
            self._count(fields["done"], fields["total"])
        elif event == LogEvent.JOB_ERROR:
            self.failures.append(_failure(fields["rule_name"], logs))
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage().strip())

    def _count(self, done: int, total: int) -> None:
        reached = PROGRESS_LINES * done // total
        if self.progress and reached > self.reported:
            self.reported = reached
            print(f"{done} of {total} steps done.", flush=True)


def announce(results: str) -> None:
    """From the Snakefile: tell a `Watcher`, if there is one, where the results go."""
    if watcher := _watcher():
        watcher.results = Path(results).resolve()


def notify(message: str) -> None:
    """From the Snakefile: warn the user, whether or not Snakemake's own output is shown."""
    print(f"nca: warning: {message}", file=sys.stderr)
    if watcher := _watcher():
        watcher.notices.append(message)


def _watcher() -> Watcher | None:
    handlers = logging.getLogger("snakemake").handlers
    return next((handler for handler in handlers if isinstance(handler, Watcher)), None)


def run_quietly(snakemake: Callable[[], object], progress: bool) -> int:
    """Call Snakemake with its output sent to a log, and print what a user needs to know."""
    watcher, status = Watcher(progress), 0
    logging.getLogger("snakemake").addHandler(watcher)
    log = Path(f".snakemake/log/{datetime.now():%Y-%m-%dT%H%M%S}.{os.getpid()}.nca.log").resolve()
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        with log.open("w", encoding="utf-8") as file, _stderr_to(file):
            snakemake()
    except SystemExit as end:
        if isinstance(end.__cause__, InputError):
            raise end.__cause__ from None
        status = 1 if end.code else 0
    finally:
        for notice in watcher.notices:
            print(f"nca: warning: {notice}", file=sys.stderr)
    warnings = list(dict.fromkeys(text for log in watcher.logs for text in said(log, "WARNING")))
    for warning in warnings[:WARNING_LINES]:
        print(f"nca: warning: {' '.join(warning.split())}", file=sys.stderr)
    if rest := warnings[WARNING_LINES:]:
        print(f"nca: {len(rest)} more warnings are in the report and the logs.", file=sys.stderr)
    if status:
        causes = watcher.failures or watcher.errors[:1] or [log.read_text(encoding="utf-8")[-2000:]]
        for cause in list(dict.fromkeys(causes))[:WARNING_LINES]:
            print(f"nca: error: {cause}", file=sys.stderr)
        print(f"Snakemake's own output is in {os.path.relpath(log)}.", file=sys.stderr)
    elif progress and watcher.results:
        _print_result(watcher.results, ran=bool(watcher.logs))
    return status


def _print_result(results: Path, ran: bool) -> None:
    if not ran:
        print("Nothing to be done.")
    if (results / "summary.txt").exists():
        print("", (results / "summary.txt").read_text(encoding="utf-8").rstrip(), "", sep="\n")
    if (results / "report.html").exists():
        print(f"The report is {os.path.relpath(results / 'report.html')}")


def said(log: Path, level: str) -> list[str]:
    """The messages of one level in a job's log."""
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    _, *pieces = _LEVEL.split(text)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [message.strip() for found, message in pairs if found == level]


def _failure(rule: str, logs: list[Path]) -> str:
    for log in logs:
        for message in said(log, "ERROR"):
            if "Traceback" not in message:
                return message
            last = message.splitlines()[-1]
            return f"The step {rule} failed: {last} The details are in {os.path.relpath(log)}."
    return f"The step {rule} ended without a message. It may have run out of memory or time."


@contextmanager
def _stderr_to(file: TextIO) -> Iterator[None]:
    """Jobs inherit the descriptor, so replacing sys.stderr would not be enough."""
    original = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        sys.stderr.flush()
        os.dup2(original, 2)
        os.close(original)
