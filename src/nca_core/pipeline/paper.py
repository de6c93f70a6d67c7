"""The ISNCA paper's studies from files: its systems, its chunks of fits and its claims."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nca_core.genes.tables import reading
from nca_core.io.output import write_table
from nca_core.io.results import read_numbers, read_records
from nca_core.plots.findings import is_simulated, marked
from nca_core.studies.isnca_paper.experiments import run_study
from nca_core.studies.isnca_paper.systems import System, make_systems


def read_systems(files: Any, params: Any) -> tuple[list[System], pd.Index]:
    """The systems, and all measured genes. `files.passes` is empty if nothing is filtered."""
    log_ratios, network = read_numbers(files.log_ratios), read_records(files.network)
    passes = read_numbers(files.passes) if files.passes else None
    measured = log_ratios.index[log_ratios.notna().any(axis=1)]
    species = params.species
    with reading(dict(files.items())):
        columns = read_records(files.columns)
        systems = make_systems(log_ratios, columns, passes, network, params.conditions, species)
    return systems, measured


def fitted(
    study: str, systems: list[System], params: Any, chunks: Sequence[str] = ()
) -> pd.DataFrame:
    """A study's fits, from its chunks if it has any, in an order that their size cannot affect."""
    if chunks:
        table = pd.concat(map(read_records, chunks))
    else:
        draw = (params.regulators, params.seed, params.indices, params.full_rounds)
        table = run_study(study, params.studies[study], systems, *draw)
    return table.sort_values(["condition", "configuration"], kind="stable", ignore_index=True)


def dataset_label(name: str, checks: str) -> str:
    """The dataset's name, which says so if its content is simulated."""
    return marked(name, is_simulated(checks))


def write_claims(tables: Mapping[str, Mapping[str, Any]], path: str) -> None:
    """`tables` maps each file to the fields of its StudyTable, and its dataset's `checks`."""
    from nca_core.studies.isnca_paper.verdicts import StudyTable, judge

    read = []
    for file, origin in tables.items():
        fields = dict(origin)
        if checks := fields.pop("checks", None):
            fields["data"] = dataset_label(fields["data"], checks)
        read.append(StudyTable(read_records(file), **fields))
    write_table(judge(read), path)
