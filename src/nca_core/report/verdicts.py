"""A run's checks, and the warnings that its jobs logged."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nca_core.io.results import read_texts
from nca_core.report.outputs import FitFiles

Rows = list[dict[Any, str]]


@dataclass(frozen=True)
class Verdicts:
    checks: dict[str, Rows]
    """The rows of each checks.tsv, by its dataset's name or its fit's title."""
    others: dict[str, list[str]]
    """Each warning that is not a check's, with the logs that hold it."""

    @property
    def n_warnings(self) -> int:
        return len({*self.others, *self._failed(self.checks)})

    def warnings_of(self, fit: FitFiles) -> list[str]:
        """Those of the fit itself, of its dataset and of its prior."""
        prior, method = Path(fit.folder).parts[-2:]
        patterns = f"{fit.dataset}/{prior}/{method}.*", f"{fit.dataset}/*", f"priors/{prior}.log"
        return self._failed([fit.dataset, fit.title]) + [
            text
            for text, logs in self.others.items()
            if any(Path(log).match(f"logs/{pattern}") for log in logs for pattern in patterns)
        ]

    def _failed(self, names: Iterable[str]) -> list[str]:
        return [c["text"] for name in names for c in self.checks[name] if c["verdict"] != "ok"]


def read_verdicts(
    folder: Path,
    datasets: Iterable[str],
    fits: Sequence[FitFiles],
    warnings: Mapping[Path, list[str]],
) -> Verdicts:
    places = {name: folder / name for name in datasets} | {f.title: Path(f.folder) for f in fits}
    checks = {name: read_rows(place / "checks.tsv") for name, place in places.items()}
    said = {check["text"] for rows in checks.values() for check in rows}
    others: dict[str, list[str]] = {}
    for log, texts in warnings.items():
        for text in dict.fromkeys(texts):
            if text not in said:
                others.setdefault(text, []).append(os.path.relpath(log, folder))
    return Verdicts(checks, others)


def read_rows(path: Path) -> Rows:
    return read_texts(path).fillna("").to_dict("records")
