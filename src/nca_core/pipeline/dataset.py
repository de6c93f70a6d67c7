"""A dataset's one job: `prepare` on its files, and the study's file for the jobs that follow."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd

from nca_core.checks import Check
from nca_core.config.datasets import Dataset
from nca_core.errors import InputError, examples, naming
from nca_core.expression.options import Preprocessing
from nca_core.expression.prepare import Unlabelled, prepare_study
from nca_core.expression.steps import Steps
from nca_core.expression.study import Study, Summed
from nca_core.expression.trends import Trends
from nca_core.genes.tables import reading
from nca_core.io.output import whole_file
from nca_core.io.results import read_records, read_texts

_PARTS = {"cells": Summed, "trends": Trends}
Files = Mapping[str, Any]
"""A job's inputs by name, as the workflow's lookups give them."""


def prepare_dataset(settings: Dataset, files: Files, folder: str | Path) -> Study:
    """Where the samples cannot be labelled from their metadata, a draft is left in `folder`."""
    expression, series = settings.files or files["expression"], _filled(files, "series")
    if not settings.values:
        expression, series = _filled(files, "counts"), files["expression"]
    priors = [pd.Index(read_records(path)["target"].unique()) for path in files.get("priors", ())]
    named = examples(settings.files.values(), 1) if settings.files else files["expression"]
    try:
        with reading(files), naming(named):
            annotation = _filled(files, "annotation")
            study = prepare_study(expression, settings, None, series, annotation, priors, files)
            if not study.replicated:
                raise InputError(
                    "These are single cells. Name the columns of their labels, as in "
                    "`cells: {sample: donor, type: cell_type}`."
                )
            return study
    except Unlabelled as error:
        raise InputError(
            f"{error} A draft sample sheet is in {_write_draft(error.draft, Path(folder))}. Copy "
            "it, correct its conditions and times, give the copy as `samples:`, and name the "
            "control condition in `control:`."
        ) from None


def is_simulated(checks_file: str | Path) -> bool:
    """Whether the dataset with this checks.tsv is simulated, whatever it is called."""
    return "simulated" in read_texts(checks_file)["check"].tolist()


def _filled(files: Files, name: str) -> str | None:
    """An optional input. A download is empty if the series turned out not to need it."""
    return next((path for path in files.get(name, ()) if Path(path).stat().st_size), None)


def _write_draft(draft: pd.DataFrame, folder: Path) -> Path:
    """An earlier draft may hold the user's edits, so a different one gets a new name."""
    content = draft.to_csv(sep="\t", index=False).encode()
    paths = (folder / f"samples_draft{number if number > 1 else ''}.tsv" for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    with whole_file(path) as scratch:
        scratch.write_bytes(content)
    return path


def save_study(study: Study, path: str | Path) -> None:
    """Every digit, for the jobs of one run. The figures' stages stay behind."""
    tables = {name: getattr(study, name) for name in ("levels", "samples", "silent")}
    for part in _PARTS:
        if own := getattr(study, part):
            tables |= {f"{part}.{name}": table for name, table in vars(own).items()}
    rest = {name: getattr(study, name) for name in ("relative", "contrasts", "ids", "replicated")}
    rest["options"] = study.options.model_dump(include=set(Preprocessing.model_fields))
    rest["checks"] = study.checks
    with whole_file(path) as scratch, ZipFile(scratch, "w") as archive:
        with archive.open(ZipInfo("study.json"), "w") as file:
            file.write(json.dumps(rest, default=np.generic.item).encode())
        for name, table in tables.items():
            if table is not None:
                with archive.open(ZipInfo(name), "w", force_zip64=True) as file:
                    table.to_feather(file, compression="uncompressed")


def load_study(path: str | Path) -> Study:
    with ZipFile(path) as archive:
        rest = json.loads(archive.read("study.json"))
        names = set(archive.namelist()) - {"study.json"}
        tables = {name: pd.read_feather(archive.open(name)) for name in names}
    for part, kind in _PARTS.items():
        if own := {n.partition(".")[2]: tables.pop(n) for n in names if n.startswith(f"{part}.")}:
            rest[part] = kind(**own)
    steps = Steps(0, checks=[Check(*check) for check in rest.pop("checks")])
    rest |= {"samples": None, "steps": steps, "options": Preprocessing(**rest["options"])}
    return Study(**rest | tables)
