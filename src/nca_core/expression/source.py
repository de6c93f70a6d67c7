"""A study's values, what is said of its samples and its rows' symbols, from whatever has them."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nca_core.errors import InputError, examples, unknown
from nca_core.expression.design_options import SamplePatterns
from nca_core.expression.options import SampleTable, StudyOptions
from nca_core.genes.own_tables import Annotation, annotated
from nca_core.genes.transcripts import gene_level, read_gene_files
from nca_core.io.cell_files import holds_cells
from nca_core.io.gene_columns import genes_beside
from nca_core.io.geo import read_series_head, read_series_matrix
from nca_core.io.joining import sheet_ids
from nca_core.io.platform import read_platform
from nca_core.io.sample_files import expand_files, read_sample_files
from nca_core.io.tables import read_expression
from nca_core.io.text import sample_key
from nca_core.names import id_texts, match_key, text_index

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """`values` is rows x samples, and `annotation` gives each probe's symbols.

    `metadata` is what a GEO series says of each sample, and `sheet` an object's own sample table.
    """

    values: pd.DataFrame
    metadata: pd.DataFrame | None = None
    annotation: pd.Series | None = None
    from_arrays: bool = False
    sheet: pd.DataFrame | None = None
    from_series: bool = False

    @property
    def channels(self) -> pd.DataFrame | None:
        """The metadata that may show dye swaps, also of a series that was given as a table."""
        own, names = self.values.attrs.get("channels", {}), self.values.columns
        if self.metadata is None and own.keys() >= set(names):
            return pd.DataFrame([own[name] for name in names], names)
        return self.metadata

    def described(self) -> pd.DataFrame:
        """A row for each sample, with the fields in which patterns look for its labels."""
        if self.metadata is not None:
            return self.metadata
        titles = pd.DataFrame({"title": self.values.columns}, self.values.columns)
        return titles if self.sheet is None else titles.combine_first(self.sheet)

    def as_columns(self, given: SampleTable | SamplePatterns | None) -> SampleTable | None:
        """What `samples` says of a sheet's columns. Patterns may just name those of our own."""
        if not isinstance(given, SamplePatterns):
            return given or SampleTable()
        if self.sheet is None or isinstance(given.condition, dict) or given.columns:
            return None
        keys = given.model_dump(include={"condition", "time", "ignore"}, exclude_none=True)
        stated = SampleTable.model_validate(keys)
        names = match_key(filter(None, [*stated.condition, stated.time]))
        return stated if names.isin(match_key(self.sheet.columns)).all() else None


def located(expression: Any) -> Any:
    """A pattern, a list or a mapping of files as each sample's path. Anything else stays."""
    if isinstance(expression, Mapping) and any(hasattr(it, "obs") for it in expression.values()):
        return expression
    expression = list(expression) if isinstance(expression, Iterator) else expression
    is_pattern = isinstance(expression, str | Path) and "*" in str(expression)
    if isinstance(expression, list | tuple | Mapping) or (
        is_pattern and not Path(expression).exists()
    ):
        return expand_files(expression)
    return expression


def has_cells(expression: Any) -> bool:
    """Whether this is an AnnData, or files that are read as one."""
    first = next(iter(expression.values())) if isinstance(expression, Mapping) else expression
    return holds_cells(first) if isinstance(first, str | Path) else hasattr(first, "obs")


def read_source(
    expression: Any,
    options: StudyOptions,
    sheet: pd.DataFrame | None = None,
    series: str | Path | None = None,
    annotation: Annotation | None = None,
    priors: Sequence[pd.Index] = (),
    sources: Mapping[str, Any] | None = None,
) -> Source:
    """`expression` is a table, its file, or each sample's. Without one, `series` has the values.

    `sources` are the files of public tables that a job was given.
    """
    metadata, arrays = None, expression is None
    listed = None if sheet is None else _as_text(sheet)
    to_genes = {"transcripts": options.transcripts, "keep": priors, "sources": sources or {}}
    if expression is None and series:
        matrix = read_series_matrix(series)
        values, metadata = matrix.values, matrix.samples
    elif isinstance(expression, Mapping):
        layout: dict[str, Any] = options.model_dump(include={"id_column", "column", "lengths"})
        if options.collapse == "none":
            values = read_sample_files(expression, samples=listed, **layout)
        else:
            values = read_gene_files(expression, listed, **layout, **to_genes)
    elif isinstance(expression, str | Path):
        layout = options.model_dump(include={"id_column", "statistic", "assay"})
        compared = options.has_design if listed is None else listed
        values = read_expression(expression, options.worksheet, samples=compared, **layout)
    else:
        values = checked_table(_laid_out(expression, listed, options.id_column))
    if annotation is None and options.collapse != "none" and not isinstance(expression, Mapping):
        values = gene_level(values, **to_genes)
    if metadata is None and series:
        described = read_series_head(series).samples
        if values.columns.astype(str).str.fullmatch(r"GSM\d+").all():
            metadata = _counted(described, values.columns, expression)
        else:
            metadata = describe_columns(values.columns, described)
    if metadata is not None and not values.columns.equals(metadata.index):
        values = values[metadata.index]
    symbols = symbols_of(values.index, annotation, options)
    # A table may need an annotation for its Ensembl ids. Zeros show that it may be sequencing.
    by_ncbi = series is not None and values.index.name == "GeneID"
    arrays = symbols is not None and not by_ncbi and (arrays or values.to_numpy().all())
    own = values.attrs.get("samples")
    return Source(values, metadata, symbols, arrays, own and own.table, expression is None)


def _as_text(sheet: pd.DataFrame) -> pd.DataFrame:
    named = not pd.api.types.is_integer_dtype(sheet.index)
    return sheet.reset_index(drop=not named, allow_duplicates=True).astype("string").fillna("")


def by_file_names(sheet: pd.DataFrame, files: Mapping[str, Any]) -> pd.DataFrame:
    """The sheet, with the names of the files of cells in place of its own ids for them."""
    listed = _as_text(sheet)
    if not (ids := sheet_ids(files, listed)):
        return sheet
    header = max(listed, key=lambda name: listed[name].isin(ids).sum())
    return listed.replace({header: dict(zip(ids, files, strict=True))})


def _laid_out(table: Any, sheet: pd.DataFrame | None, id_column: str | None) -> Any:
    """As in a file, the sheet's ids show which columns are samples, or that the rows are."""
    if not isinstance(table, pd.DataFrame):
        return table
    if id_column is not None and id_column != table.index.name:
        if id_column not in table:
            raise unknown("`id_column`", id_column, map(str, table.columns))
        table = table.set_index(id_column)
    if sheet is None:
        return table
    texts = table.select_dtypes(["object", "string", "category"]).infer_objects()
    texts = texts.select_dtypes(exclude="number").columns
    names = set(map(str, table.columns))
    if texts.empty and any(names.issuperset(column.tolist()) for _, column in sheet.items()):
        return table
    cells = [set(map(sample_key, column.unique())) - {""} for _, column in sheet.items()]

    def listed(names: pd.Index) -> int:
        keys = set(map(sample_key, names))
        return max((len(keys & own) for own in cells), default=0)

    texts = [name for name in texts if not listed(pd.Index([name]))]
    if texts and listed(table.columns) + listed(pd.Index(table[texts[0]])) + listed(table.index):
        named = table.set_index(texts[0]) if isinstance(table.index, pd.RangeIndex) else table
        table = named.drop(columns=texts, errors="ignore")
        table.attrs = table.attrs | genes_beside(named[named.columns.intersection(texts)])
    is_turned = 2 * listed(table.columns) < len(sheet) and 2 * listed(table.index) > len(table)
    return table.T if is_turned else table


def checked_table(expression: Any) -> pd.DataFrame:
    """A DataFrame of genes x samples, or one sample's Series, as finite floats under text ids."""
    if isinstance(expression, pd.Series):
        expression = expression.to_frame()
    if not isinstance(expression, pd.DataFrame):
        raise InputError(
            "The expression must be a DataFrame (genes x samples), an AnnData or a file's path, "
            f"not a {type(expression).__name__}."
        )
    genes, samples = expression.index, expression.columns
    try:
        values = expression.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        text = examples(expression.select_dtypes(exclude="number").columns)
        raise InputError(
            f"The expression must hold only numbers, with genes as its index. See {text}: {error}."
        ) from None
    if 0 in values.shape:
        raise InputError(f"The expression has {len(genes)} genes and {len(samples)} samples.")
    if samples.has_duplicates:
        repeated = samples[samples.duplicated()].unique()
        raise InputError(f"Sample names repeat: {examples(repeated)}.")
    if np.isinf(values).any():
        gene, sample = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"The expression is infinite for {genes[gene]} in {samples[sample]}, as the log of "
            "zero is. Make such values missing, or add a pseudocount before the log."
        )
    table = pd.DataFrame(
        values, text_index(id_texts(genes)).rename(genes.name), samples, copy=False
    )
    table.attrs = expression.attrs
    return table


def symbols_of(
    ids: pd.Index, annotation: Annotation | None, options: StudyOptions
) -> pd.Series | None:
    """The symbols of each distinct id, if there is an annotation."""
    if annotation is None or options.collapse == "none":
        return None
    if not isinstance(annotation, str | Path):
        return pd.Series(annotated(ids.unique(), annotation), ids.unique())
    symbols = read_platform(annotation, options.symbol_column, ids)
    if (named := symbols.ne("")).mean() < 0.5:
        logger.warning(
            "%s gives a symbol to only %d of the %d rows. The others are dropped.",
            *(annotation, named.sum(), len(named)),
        )
    return symbols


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
