"""The one path from a user's values and sample sheet to a prepared study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.checks import Check
from nca_core.errors import InputError, naming
from nca_core.expression import pseudobulk
from nca_core.expression.comparisons import (
    Contrasts,
    named_contrasts,
    plan_comparisons,
    read_design,
)
from nca_core.expression.counts import bulk_table, unsummed_table
from nca_core.expression.design_options import SamplePatterns
from nca_core.expression.gene_names import name_genes
from nca_core.expression.metadata import draft_sheet, draw_sheet, require_no_problems
from nca_core.expression.options import SampleTable, StudyOptions
from nca_core.expression.preprocess import pass_ratios, preprocess
from nca_core.expression.scale import why_not_ratios
from nca_core.expression.sheet import SHEET_COLUMNS
from nca_core.expression.source import (
    Source,
    by_file_names,
    has_cells,
    located,
    read_source,
    symbols_of,
)
from nca_core.expression.steps import Steps
from nca_core.expression.study import Study
from nca_core.genes.options import GeneIds
from nca_core.genes.own_tables import Annotation
from nca_core.io.accessions import from_geo
from nca_core.io.cells import open_cells, read_anndata
from nca_core.io.sample_files import expand_files
from nca_core.io.tables import read_table
from nca_core.threads import one_blas_thread

_OF_SHEET = ("condition", "time", "ignore")
KEYS = {*StudyOptions.model_fields, *_OF_SHEET, "annotation", "geo", "platform", "files"}
"""The names of `prepare`'s arguments."""


class Unlabelled(InputError):
    """The metadata does not label the samples. `draft` is a sheet for the user to finish."""

    draft: pd.DataFrame


def prepare(
    expression: Any = None,
    *,
    samples: Any = None,
    condition: str | Sequence[str] | None = None,
    control: str | Mapping[str, str] | None = None,
    adjust: str | Sequence[str] | Mapping[str, str] | None = None,
    contrasts: Any = None,
    annotation: Annotation | None = None,
    files: Any = None,
    geo: str | Path | None = None,
    platform: str | None = None,
    priors: Sequence[pd.Index] = (),
    **keys: Any,
) -> Study:
    """Read, check and normalise a study, as the workflow does with a dataset.

    `expression` is a table of genes x samples, an AnnData, or the path of anything that a config's
    `table` takes. It may hold counts, TPM, intensities, their logs, or log ratios. A file or a 10x
    folder for each sample is given in its place, or as `files`: a pattern with `*`, a list, or a
    mapping from names to paths.

    `samples` is the sample sheet: a DataFrame, a path, or a mapping as in the config. An AnnData or
    an R object may bring its own. `condition`, `time`, `adjust` and `ignore` name its columns, and
    `control` a condition. `contrasts` may also be left to `fit`.

    `annotation` gives each id's gene: a file, a GPL accession, a mapping or a table of two columns.
    `geo` is a GSE accession or a series matrix file, and `platform` picks one of its platforms.
    `priors` are the targets of the priors to come: ids that they use are not translated. The other
    `keys` are a dataset's, such as `scale`, `species` and `cells`.
    """
    stated = {"samples": samples, "condition": condition, "control": control, "adjust": adjust}
    stated |= {"annotation": annotation, "geo": geo, "platform": platform}
    given = [each for each in (expression, keys.pop("table", None), files) if each is not None]
    if len(given) > 1:
        raise InputError("Give only one of the expression, `table` and `files`.")
    expression = located(next(iter(given), None) if files is None else expand_files(files))
    again = partial(_again, expression, {**stated, **keys, "priors": priors}, contrasts)
    columns = {"condition": condition} | {name: keys.pop(name, None) for name in _OF_SHEET[1:]}
    columns = {name: value for name, value in columns.items() if value is not None}
    sheet = samples if isinstance(samples, pd.DataFrame) else None
    if isinstance(samples, Mapping):
        keys["samples"] = {**samples, **columns}
        if isinstance(table := samples.get("table"), pd.DataFrame):
            sheet, keys["samples"]["table"] = table, None
        elif isinstance(table, Path):
            keys["samples"]["table"] = str(table)
    elif isinstance(samples, str | Path):
        keys["samples"] = {"table": str(samples), **columns}
    elif samples is not None and sheet is None:
        raise InputError(f"`samples` must be a DataFrame or a path, not {type(samples).__name__}.")
    elif sheet is not None or columns or control is not None or adjust or contrasts:
        keys["samples"] = {"table": None, **columns}
    # Each sample gets activities, from all genes, unless groups are asked for.
    if "samples" in keys and isinstance(expression, Mapping) and has_cells(expression):
        keys.setdefault("cells", {})
    usual: dict[str, Any] = {"average": True if "cells" in keys else None}
    usual |= {"filter": False} if keys.get("average") is None else {}
    design = {"control": control, "adjust": adjust}
    if contrasts is not None and "samples" in keys:
        design["contrasts"] = named_contrasts(contrasts)
    options = StudyOptions.validated(usual | keys | design, "The study is misdescribed")
    expression, geo, annotation = from_geo(expression, geo, annotation, platform)
    return replace(prepare_study(expression, options, sheet, geo, annotation, priors), again=again)


def _again(expression: Any, stated: dict[str, Any], contrasts: Any, more: Contrasts) -> Study:
    return prepare(expression, contrasts={**named_contrasts(contrasts), **more}, **stated)


@one_blas_thread()
def prepare_study(
    expression: Any,
    options: StudyOptions,
    sheet: pd.DataFrame | None = None,
    series: str | Path | None = None,
    annotation: Annotation | None = None,
    priors: Sequence[pd.Index] = (),
    sources: Mapping[str, Any] | None = None,
) -> Study:
    """`prepare`, with its options validated and any sheet that is not in a file."""
    given, steps = options.samples, Steps(0)
    if isinstance(given, SampleTable) and given.table:
        named = [*SHEET_COLUMNS, *given.condition, *(options.adjust or ())]
        sheet = read_table(given.table, columns=named)
    ids = {name: getattr(options, name) for name in GeneIds.model_fields}
    summed, data, replicated = None, None, True
    if options.cells:
        with open_cells(expression, options.cells.labels) as cells:
            by_file = isinstance(expression, Mapping)
            summed = pseudobulk.sum_cells(cells, options, by_file, steps, sheet is not None)
        if by_file and sheet is not None and options.cells.sample in (None, "sample"):
            sheet = by_file_names(sheet, expression)
        symbols = symbols_of(summed.values.index, annotation, options)
        source, data = Source(summed.values, annotation=symbols, sheet=summed.labels), expression
    else:
        if has_cells(expression):
            data = expression if hasattr(expression, "obs") else read_anndata(expression)
            for note in data.uns.get("nca_notes", ()):
                steps.check("files", note)
            if given is None and not options.has_design:
                if options.scale not in ("auto", "counts", "log2"):
                    raise InputError(
                        f"`scale: {options.scale}` needs a design: give `samples` and `control`. "
                        "Without one, an AnnData must hold counts or log2 values."
                    )
                ids["annotation"] = annotation
                return Study(data, None, steps, options, ids=ids, data=data)
            expression, replicated = _as_table(data, options, steps)
        elif options.layer is not None:
            raise InputError("Only an AnnData has layers; this expression is a plain table.")
        source = read_source(expression, options, sheet, series, annotation, priors, sources)
        unasked = given is None and options.open_to_contrasts and not options.ratios
        if unasked and source.sheet is not None and why_not_ratios(source.values.to_numpy()):
            options = options.model_copy(update={"samples": SampleTable()})
        steps.rows = len(source.values)
        notes = source.values.attrs.get("notes", ())
        steps.add("read", " ".join([f"{source.values.shape[1]} samples.", *notes]).rstrip("."))
        for note in notes:
            steps.check("files", note)
    if _is_simulated(source):
        steps.check("simulated", "These data are simulated, and say nothing about biology.")

    design = _design(source, sheet, options, steps)
    as_ratios = not summed and (not replicated or _are_ratios(source, design, options))
    genes, species = name_genes(source, options, priors, steps, as_ratios)
    if summed:
        others = {k: v for k, v in (options.contrasts or {}).items() if k not in summed.traits}
        options = options.model_copy(update={"contrasts": others or None})
        study = pseudobulk.by_type(summed, design, genes, options, steps)
    elif as_ratios:
        options = options if replicated else options.model_copy(update={"ratios": True})
        study = pass_ratios(source.values, design, genes, options, steps, source.channels)
    else:
        assert design is not None
        arguments = (options, steps, source.channels, source.from_arrays)
        study = preprocess(source.values, design, genes, *arguments)
    if genes is None:
        ids["gene_names"] = source.values.attrs.get("gene_names", {})
    else:
        ids |= {"id_type": None, "species": species}
    contrasts = options.contrasts or {}
    study = replace(study, ids=ids, contrasts=contrasts, replicated=replicated, data=data)
    study.check_blocks()
    return study


def _as_table(data: Any, options: StudyOptions, steps: Steps) -> tuple[pd.DataFrame, bool]:
    """An AnnData that is to be compared, and whether its rows are samples rather than cells."""
    if (table := bulk_table(data, options.layer, options.ratios)) is not None:
        return table, True
    table, note = unsummed_table(data, options.layer)
    steps.check("scale", note)
    return table, False


def _are_ratios(source: Source, design: pd.DataFrame | None, options: StudyOptions) -> bool:
    """A sheet without a control may just say which ratios are replicates."""
    if design is None or options.ratios or "statistic" in source.values.attrs:
        return True
    if options.has_design:
        return False
    return not options.open_to_contrasts or why_not_ratios(source.values.to_numpy()) is None


def _is_simulated(source: Source) -> bool:
    """Our simulator marks its samples, and names its probes and genes as nothing real is named."""
    metadata, ids = source.metadata, source.values.index[:100]
    if metadata is not None and set(metadata.get("source_name", ())) == {"simulated"}:
        return True
    return ids[0].startswith(("SIMG", "sim")) and ids.str.fullmatch(r"SIMG\d+|sim\d+_at").all()


def _design(
    source: Source, table: pd.DataFrame | None, options: StudyOptions, steps: Steps
) -> pd.DataFrame | None:
    """The parsed sheet: from the user's, from the data's own, or drawn from the metadata."""
    given = options.samples
    if given is None and not options.has_design and (options.ratios or not source.from_series):
        return None
    stated = source.as_columns(given)
    if table is None and stated and source.sheet is not None:
        table = source.sheet
    if table is not None:
        assert stated
        return _read(table, source, options, steps, stated)
    if isinstance(given, SampleTable) and source.metadata is None:
        raise InputError("Contrasts, controls and `adjust` need a sample sheet: pass `samples`.")

    drawn, metadata = None, source.described()
    try:
        if not isinstance(given, SamplePatterns):
            raise InputError("The dataset has no `samples` to say which sample is what.")
        drawn = draw_sheet(metadata, given, options.time_unit, list(options.adjust or ()))
        stated = SampleTable(ignore=given.ignore)
        return _read(require_no_problems(drawn), source, options, steps, stated)
    except InputError as error:
        failure = Unlabelled(str(error))
        failure.draft = draft_sheet(metadata, drawn)
        raise failure from None


def _read(
    table: pd.DataFrame, source: Source, options: StudyOptions, steps: Steps, stated: SampleTable
) -> pd.DataFrame:
    checks: list[Check] = []
    is_final = options.ratios or options.average is not None or not options.open_to_contrasts
    with naming(*filter(None, [stated.table])):
        sheet = read_design(
            table,
            source.values.columns,
            condition=stated.condition or None,
            time=stated.time,
            ignore=stated.ignore,
            time_unit=options.time_unit,
            adjust=options.adjust,
            control=options.control,
            contrasts=options.contrasts if options.control is None else options.contrasts or {},
            grouped=options.contrasts is None and not options.cells and is_final,
            checks=checks,
        )
        if "reference" in sheet and not options.cells:
            plan_comparisons(sheet)  # A confounded design stops before the slow steps.
    for name, ok, text in checks:
        steps.check(name, text, ok)
    return sheet
