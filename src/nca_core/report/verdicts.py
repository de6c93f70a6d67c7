"""A run's checks, and the warnings that its jobs logged."""

from dataclasses import dataclass
from pathlib import PurePath

from nca_core.plots.tables import rows_of
from nca_core.report.run import Run


@dataclass(frozen=True)
class Verdicts:
    warnings: dict[str, list[str]]
    """Each text, with the datasets, fits or logs that gave it."""
    passed: dict[str, list[str]]
    """The texts of the checks that passed, by their dataset or fit."""
    of_dataset: dict[str, list[str]]
    """The warnings that bear on each: its own, and those of its fits and their priors."""


def verdicts_of(run: Run) -> Verdicts:
    places = [(name, run.dataset_title(name), tables) for name, tables in run.studies.items()]
    places += [(fit.dataset, run.fit_title(fit), fit.tables) for fit in run.fits]
    verdicts = Verdicts({}, {}, {name: [] for name in run.studies})

    def warn(text: str, place: str, datasets: list[str]) -> None:
        verdicts.warnings.setdefault(text, []).append(place)
        for name in datasets:
            if text not in verdicts.of_dataset[name]:
                verdicts.of_dataset[name].append(text)

    checked = set()
    for dataset, title, tables in places:
        for check in rows_of(tables, "checks"):
            checked.add(check["text"])
            if check["verdict"] == "ok":
                verdicts.passed.setdefault(title, []).append(check["text"])
            else:
                warn(check["text"], title, [dataset])
    for log, texts in run.warnings.items():
        folder, *_ = PurePath(log).parts[1:]
        datasets = [fit.dataset for fit in run.fits if log == f"logs/priors/{fit.prior}.log"] + [
            folder
        ] * (folder in run.studies)
        for text in dict.fromkeys(texts):
            if text not in checked:
                warn(text, log, datasets)
    return verdicts
