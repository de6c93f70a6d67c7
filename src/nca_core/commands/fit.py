"""Fit regulator activities to a study, or to log ratios, and a prior network."""

import argparse
import json
from pathlib import Path
from typing import Any

from nca_core.commands.genes import add_gene_arguments, gene_arguments
from nca_core.errors import InputError, naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", help="counts, intensities or log ratios, as a config's table or files")
    add("network", help="a source such as collectri; an edge list, matrix or database file")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--method", default="anchored", type=str.lower, help="default: %(default)s")
    add("--inner", type=str.lower, help="the inner method of isnca")
    add("--prune", action="store_true", help="discard regulators that break the NCA criteria")
    add("--samples", type=Path, metavar="SHEET", help="a sample sheet, for replicate-level columns")
    add("--control", help="test each condition of the sheet against this one")
    add(
        "--contrast",
        nargs=2,
        action="append",
        metavar=("A", "B"),
        help="test A - B; may repeat",
    )
    add(
        "--interaction",
        nargs=4,
        action="append",
        metavar=("A", "B", "C", "D"),
        help="test (A - B) - (C - D); may repeat",
    )
    add(
        "--condition",
        action="extend",
        nargs="+",
        metavar="COLUMN",
        help="the sheet's columns that make the conditions",
    )
    add(
        "--adjust",
        action="extend",
        nargs="*",
        metavar="COLUMN",
        help="the sheet's columns to adjust for, each perhaps with =donor, =block or =number",
    )
    add("--ignore", action="extend", nargs="+", metavar="COLUMN", help="columns that do not matter")
    add("--trait", action="append", default=[], metavar="COLUMN", help="test a slope; may repeat")
    add("--log", action="store_true", help="take the logarithm of each --trait")
    add("--order", nargs="+", metavar="LABEL", help="the labels of a --trait, from low to high")
    add("--survival", nargs=2, metavar=("TIME", "EVENT"), help="test survival by these columns")
    add("--event", metavar="LABEL", help="the label of an event in --survival, if not 1 or yes")
    add("--within", metavar="CONDITION", help="test a --trait or --survival in this condition")
    add("--between", nargs=2, metavar=("A", "B"), help="test whether its slope differs: A - B")
    add("--scale", help="counts, tpm, linear, log2, log10, ln or ct; default: by the values")
    add("--average", action="store_true", help="give activities to groups, as the workflow does")
    add("--cell-sample", metavar="COLUMN", help="sum the cells of each sample in this column")
    add("--cell-type", metavar="COLUMN", help="compare within, and between, these types of cells")
    add("--cell-labels", metavar="TABLE", help="a table of barcodes with such columns")
    add_gene_arguments(parser)
    add("--statistic", metavar="COLUMN", help="the column to take from a table of test results")
    add("--ratios", action="store_true", help="take the values as log ratios, however they look")
    add("--validate", action="store_true", help="test the prior against shuffled ones")
    add("--layer", help="the layer of an .h5ad file, if its counts are not found")
    add("--seed", type=int, default=0)
    add("--max-iter", type=int)
    add("--tol", type=float)
    add("--restarts", type=int)
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="contrasts, or a key of the method or a dataset, with the value in JSON; may repeat",
    )


def run(args: argparse.Namespace) -> None:
    from nca_core.activity.cells import CellFit
    from nca_core.activity.fit import fit
    from nca_core.activity.folder import write_fit
    from nca_core.expression.prepare import KEYS
    from nca_core.expression.source import located
    from nca_core.network.sources import find_prior
    from nca_core.process import progress
    from nca_core.provenance import provenance
    from nca_core.report.single import report_of, summary_of
    from nca_core.solvers.methods import resolve_options

    keys = _stated(args)
    resolved = resolve_options(args.method, {k: v for k, v in keys.items() if k not in KEYS})
    network, prior_files = find_prior(args.network)
    values = located(args.expression)
    given = [*(values.values() if isinstance(values, dict) else [values]), *prior_files]
    given += [args.samples, args.annotation, args.orthologues, args.cell_labels]
    inputs, extra = [Path(path) for path in [*given, keys.get("transcripts")] if path], {}
    with naming(args.expression, args.network), progress(f"fitting {args.method}") as step:
        result = fit(values, network, args.method, prune=args.prune, progress=step, **keys)
        if args.validate:
            validation = result.validate(args.seed, step)
            extra["prior_validation"] = validation.table()
            result.checks.append(validation.check())
    settings = {"method": args.method, "prune": args.prune, **keys, **vars(resolved)}
    record, study = provenance(settings, inputs), result.study
    place = Path(args.expression.partition("*")[0]).absolute()
    names = {"name": place.name.partition(".")[0], "prior": args.network}
    page = report_of(result, record, extra=extra, **names)
    more: dict[str, Any] = {"report.html": lambda path: path.write_text(page, encoding="utf-8")}
    more |= {"activities.h5ad": CellFit(result).write_h5ad} if study.cells else {}
    by_sample = study.data if study.options.average is None and not study.cells else None
    write_fit(result, args.output, record, by_sample, extra, inputs, more)
    print(result, *result.notes, "", summary_of(result, **names).rstrip(), "", sep="\n")
    print(f"Results are in {args.output}, with their report.html.")


def _stated(args: argparse.Namespace) -> dict[str, Any]:
    """The flags as arguments of `fit`."""
    from nca_core.expression.comparisons import named_contrasts

    names = ["seed", "max_iter", "tol", "restarts", "inner", "control", "condition", "ignore"]
    keys = {name: getattr(args, name) for name in [*names, "adjust", "scale", "statistic", "layer"]}
    keys |= {"ratios": args.ratios or None, "average": args.average or None}
    keys |= {"samples": args.samples and str(args.samples), **gene_arguments(args)}
    if any("=" in column for column in args.adjust or ()):
        kinds = (column.partition("=") for column in args.adjust)
        keys["adjust"] = {column: kind or None for column, _, kind in kinds}
    if args.cell_sample or args.cell_type or args.cell_labels:
        keys["cells"] = {
            name: getattr(args, f"cell_{name}") for name in ("sample", "type", "labels")
        }

    if (args.log or args.order) and not args.trait:
        raise InputError("--log and --order describe a --trait.")
    if (args.event and not args.survival) or (
        (args.within or args.between) and not (args.trait or args.survival)
    ):
        raise InputError("--event needs --survival; --within and --between that or a --trait.")
    pairs = [*(args.contrast or ()), *([t[:2], t[2:]] for t in args.interaction or ())]

    def described(*names: str) -> dict[str, Any]:
        return {name: it for name in (*names, "within", "between") if (it := getattr(args, name))}

    contrasts: dict[str, Any] = {**named_contrasts(pairs)}
    contrasts |= {column: {"trait": column, **described("log", "order")} for column in args.trait}
    if args.survival:
        contrasts["survival"] = {"survival": args.survival, **described("event")}
    keys |= dict(map(_parse_option, args.option))
    keys["contrasts"] = contrasts | keys.get("contrasts", {}) or None
    return {name: value for name, value in keys.items() if value is not None}


def _parse_option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--option takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value
