"""The user's result: the top candidates of every row and every column, written to a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nca_core.io.output import write_table
from nca_core.links.candidates import with_names
from nca_core.links.files import LinkData
from nca_core.links.model import fit_links


def rank_into(
    folder: str | Path,
    data: LinkData,
    method: str,
    options: Mapping[str, Any],
    seed: int,
    top: int,
    keep_known: bool,
) -> None:
    """Write candidates_by_row.tsv, candidates_by_column.tsv and evidence.tsv."""
    model = fit_links(
        data.links,
        data.features["row"],
        data.features["column"],
        method=method,
        seed=seed,
        **options,
    )
    by_row, by_column = (with_names(table, data.names) for table in model.top(top, keep_known))
    write_table(by_row, Path(folder, "candidates_by_row.tsv"))
    write_table(by_column, Path(folder, "candidates_by_column.tsv"))
    write_table(model.weights.to_frame(), Path(folder, "evidence.tsv"))
