"""A dataset's values, its samples' metadata and its rows' symbols, from whichever files it has."""

import logging
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.config.datasets import Dataset
from nca_core.errors import InputError, examples
from nca_core.io.geo import read_series_head, read_series_matrix
from nca_core.io.platform import read_platform
from nca_core.io.tables import read_expression

logger = logging.getLogger(__name__)

Files = Mapping[str, Any]
"""The job's inputs by name, as `dataset_files` in the workflow gives them."""


@dataclass(frozen=True)
class Source:
    """`values` is rows x samples, and `metadata` has a row of text for each sample.

    `annotation` gives each probe's symbols.
    """

    values: pd.DataFrame
    metadata: pd.DataFrame
    annotation: pd.Series | None = None
    from_arrays: bool = False


def read_source(settings: Dataset, files: Files) -> Source:
    if settings.table:
        layout = (settings.worksheet, settings.id_column, settings.statistic, settings.has_design)
        values = read_expression(files["expression"], *layout)
        metadata = pd.DataFrame({"title": values.columns}, values.columns)
        if series := _filled(files, "series"):
            metadata = describe_columns(values.columns, read_series_head(series).samples)
        # A table may need an annotation for its Ensembl ids. Zeros show that it may be sequencing.
        arrays = values.to_numpy().all()
    elif counts := _filled(files, "counts"):
        values, arrays = read_expression(counts), False
        metadata = _counted(read_series_head(files["expression"]).samples, values.columns, counts)
    else:
        matrix = read_series_matrix(files["expression"])
        values, metadata, arrays = matrix.values, matrix.samples, True
    if not values.columns.equals(metadata.index):
        values = values[metadata.index]
    annotation = annotation_of(settings, files, values)
    return Source(values, metadata, annotation, annotation is not None and arrays)


def annotation_of(settings: Dataset, files: Files, values: pd.DataFrame) -> pd.Series | None:
    if not (platform := _filled(files, "annotation")):
        return None
    annotation = read_platform(platform, settings.symbol_column, values.index)
    if (named := annotation.ne("")).mean() < 0.5:
        logger.warning(
            "%s gives a symbol to only %d of the %d rows. The others are dropped.",
            *(platform, named.sum(), len(named)),
        )
    return annotation


def _filled(files: Files, name: str) -> str | None:
    """An optional input. A download is empty if the series turned out not to need it."""
    return next((path for path in files.get(name, ()) if Path(path).stat().st_size), None)


def _counted(samples: pd.DataFrame, columns: pd.Index, path: str) -> pd.DataFrame:
    """The samples of a series that NCBI has counted. Its file covers all the series' platforms."""
    present = samples.index.isin(columns)
    if not present.any():
        raise InputError(f"{path} has none of the series' samples, but {examples(columns, 3)}.")
    if not present.all():
        absent = examples(samples.index[~present], 20)
        logger.warning("NCBI has no counts for these samples, which are left out: %s.", absent)
    return samples[present]


def describe_columns(columns: pd.Index, samples: pd.DataFrame) -> pd.DataFrame:
    """The metadata of the columns of a submitter's table, from the samples of the series.

    The columns are found in the field that names most of them: the accession, the title or another.
    """
    samples = samples.assign(accession=samples.index)
    fields = ["accession", *samples.columns[:-1]]
    found = max((_pairs(columns, samples[field].dropna()) for field in fields), key=len)
    described = samples.loc[list(found.values())].set_axis(pd.Index(found, dtype=object))
    if not (strangers := [column for column in columns if column not in found]):
        return described.loc[columns]
    complete = len(found) == len(samples)
    logger.warning(
        "No sample of the series is named like these columns: %s. Its titles are %s. %s",
        examples(strangers),
        examples(samples["title"].fillna(""), 3),
        "They are left out." if complete else "Only their own names can describe them.",
    )
    if complete:
        return described
    return described.reindex(columns).fillna({"title": columns.to_series()})


def _pairs(columns: pd.Index, labels: pd.Series) -> dict[str, str]:
    """Each column's sample: the only one whose label it equals or, failing that, overlaps in words.

    So `WT_1.bam` is the sample `WT-1`, and `KO2` is `liver, knock-out [KO2]`, but `KO21` is not.
    """
    words = {sample: _words(label) for sample, label in labels.items()}
    claims = {}
    for column in columns:
        own = _words(column)
        hits = [sample for sample, label in words.items() if label == own] or [
            sample for sample, label in words.items() if label in own or own in label
        ]
        if len(hits) == 1:
            claims[column] = hits[0]
    claimed = Counter(claims.values())
    return {column: sample for column, sample in claims.items() if claimed[sample] == 1}


def _words(name: str) -> str:
    """Runs of letters and of digits between spaces, without the X that R puts before a digit."""
    runs = re.findall(r"\d+|[^\W\d_]+|\+", re.sub(r"^X(?=\d)", "", name).casefold())
    return f" {' '.join(runs)} "
