"""A fit's one job: activities, their contrasts, and the checks of the prior on these data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.activity.alignment import align, named
from nca_core.activity.cells import compare_by_type
from nca_core.activity.contrasts import Compared, compare_conditions, determined_regulators
from nca_core.activity.fit import fit
from nca_core.activity.folder import write_fit
from nca_core.activity.measured import as_measured
from nca_core.activity.notes import NO_REPLICATES, TESTED
from nca_core.activity.validation import validate_aligned, validate_prior
from nca_core.checks import Check, checks_table
from nca_core.errors import naming
from nca_core.expression.comparisons import (
    Contrasts,
    contrasts_within,
    plan_comparisons,
    regrouped,
    require_matches,
)
from nca_core.genes.tables import reading
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records, read_samples
from nca_core.network.check import division_table
from nca_core.pipeline.gene_names import translated_species
from nca_core.process import progress
from nca_core.provenance import provenance

Files = Mapping[str, str]


def fit_dataset(
    inputs: Files,
    outputs: Files,
    arguments: dict[str, Any],
    contrasts: Contrasts,
    only_dataset: bool,
    seed: int,
    species: str | None = None,
) -> None:
    """Write `outputs`. With `samples` among the inputs, the groups are tested too."""
    folder = Path(outputs["activities"]).parent
    expression, network = read_numbers(inputs["expression"]), read_records(inputs["network"])
    design = read_samples(inputs["samples"]) if "samples" in inputs else None
    if design is not None and not only_dataset:
        contrasts = contrasts_within(design, contrasts)
    elif design is not None:
        require_matches([design], contrasts)
    extra: dict[str, pd.DataFrame] = {}
    checks: list[Check] = []
    # Human symbols are left to be recognised, so that `fit` on the same table gives the same.
    if not species and translated_species(inputs["dataset_checks"]) == "mouse":
        species = "mouse"
    arguments = arguments | {"species": species}
    with (
        naming(inputs["expression"], inputs["network"]),
        progress(str(folder)) as step,
        reading(inputs),
    ):
        result = fit(expression, network, ratios=True, progress=step, **arguments)
        checks += [result._aligned.translation.check()]
        if design is not None:
            only = determined_regulators(result._aligned, result._solution)
            testing = arguments | {"only": only, "progress": step}
            compared = _compare(inputs, design, network, contrasts, testing)
            notes = [note for note in result.notes if not note.startswith(NO_REPLICATES)]
            result = replace(result, notes=notes + (compared.notes or [TESTED]))
            extra = compared.tables()
            checks += [Check("replicates", False, note) for note in compared.notes]
            if result.p_values is not None:
                extra["uncertainty"] = tested_uncertainty(result.uncertainty, compared.contrasts)
        if "validation" in outputs:
            validation = (
                validate_prior(
                    read_numbers(inputs["log_ratios"]), network, seed=seed, species=species
                )
                if "log_ratios" in inputs
                else validate_aligned(result._aligned, seed=seed, progress=step)
            )
            write_table(validation.table(), outputs["validation"])
            checks.append(validation.check())
        if "division" in outputs:
            prior = result._aligned.prior
            aligned = align(named(as_measured(expression), prior, species), prior, all_genes=False)
            write_table(division_table(aligned.modelled, len(aligned.samples)), outputs["division"])
    extra["checks"] = checks_table(checks)
    used = [path for name, path in inputs.items() if name != "checked"]
    write_fit(result, folder, provenance(arguments, used), extra=extra)


def _compare(
    inputs: Files,
    design: pd.DataFrame,
    network: pd.DataFrame,
    contrasts: Contrasts,
    arguments: dict[str, Any],
) -> Compared:
    """The test takes all genes, as the filter's were chosen for differing."""
    replicates = read_numbers(inputs["replicates"])
    if design.columns[0] == "cell_type":
        return compare_by_type(replicates, design, network, contrasts, **arguments)
    plan = plan_comparisons(regrouped(design), contrasts)
    return compare_conditions(replicates, network, plan, **arguments)


def tested_uncertainty(uncertainty: pd.DataFrame, contrasts: pd.DataFrame) -> pd.DataFrame:
    """Give each group with replicates the numbers of its test against the control."""
    tested = contrasts[contrasts["replicated"]]
    if "cell_type" in tested:
        tested = tested.assign(group=tested["cell_type"] + ": " + tested["group"])
    # A group's first comparison is that with its control.
    tested = tested.drop_duplicates(["group", "regulator"])
    tested = tested.rename(columns={"group": "sample", "difference": "activity"})
    table, keys = uncertainty.set_index(["regulator", "sample"]), ["regulator", "sample"]
    replicated = uncertainty["sample"].isin(tested["sample"]).to_numpy()
    table[replicated] = tested.set_index(keys)[table.columns].reindex(table.index[replicated])
    return table.assign(replicated=replicated).reset_index()
