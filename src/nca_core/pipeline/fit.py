"""A fit's one job: `fit` on a saved study, and the checks of the prior on these data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.activity.fit import fit
from nca_core.activity.folder import write_fit
from nca_core.activity.validation import PriorValidation
from nca_core.checks import Check
from nca_core.errors import InputError, naming
from nca_core.expression.comparisons import Contrasts, require_matches
from nca_core.expression.traits import TRAIT_COLUMNS
from nca_core.genes.tables import reading
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.dataset import load_study
from nca_core.process import progress
from nca_core.provenance import provenance

_OF_A_DESIGN: dict[str, Sequence[str]] = dict.fromkeys(
    ("contrasts", "time_course"), ("contrast", "regulator")
)
_OF_A_DESIGN |= {"replicate_activities": ("regulator",), "traits": tuple(TRAIT_COLUMNS)}


def fit_dataset(
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    arguments: dict[str, Any],
    contrasts: Contrasts,
    only_dataset: bool,
) -> None:
    """One of several datasets skips the contrasts that it lacks."""
    folder, study = Path(outputs["activities"]).parent, load_study(inputs["study"])
    if not only_dataset:
        contrasts = study.possible(contrasts)
        study = replace(study, contrasts=study.possible(study.contrasts))
    network = read_records(inputs["network"])
    extra: dict[str, pd.DataFrame] = {}
    with (
        naming(Path(inputs["study"]).parent, inputs["network"]),
        progress(str(folder)) as step,
        reading(inputs),
    ):
        result = fit(study, network, contrasts=contrasts, progress=step, **arguments)
        if "validation" in outputs:
            try:
                validation = result.validate(arguments["seed"], step)
                table, check = validation.table(), validation.check()
            except InputError as error:  # Nobody asked for it, so it must not cost the fit.
                table = pd.DataFrame(columns=list(PriorValidation.__annotations__))
                check = Check("prior explains the data", False, f"The prior is untested. {error}")
            write_table(table, outputs["validation"])
            result.checks.append(check)
        if "division" in outputs:
            write_table(result.division(), outputs["division"])
    if "contrasts" in outputs and result.contrasts is None:  # All were other datasets'.
        extra |= {name: pd.DataFrame(columns=list(own)) for name, own in _OF_A_DESIGN.items()}
    if study.cells:
        extra["average_cell"] = result.average_cell
    used = [path for name, path in inputs.items() if name != "checked"]
    write_fit(result, folder, provenance(arguments, used), extra=extra)


def check_contrasts(paths: Sequence[str], contrasts: Contrasts) -> None:
    """Refuse a contrast that none of these studies can make."""
    sheets, left = [], dict(contrasts)
    for study in map(load_study, paths):
        sheets.append(
            study.cells.design if study.cells and study.samples is None else study.samples
        )
        left = {name: sides for name, sides in left.items() if name not in study.possible(left)}
    require_matches(sheets, left)
