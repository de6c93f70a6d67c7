"""Fit regulator activities to log ratios and a prior network."""

import argparse
import json
from pathlib import Path
from typing import Any

from nca_core.commands.genes import add_gene_arguments, gene_arguments
from nca_core.errors import InputError, naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expression", type=Path, help="log ratios, genes x samples, or an .h5ad file")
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
        help="the sheet's columns to adjust for; default: those named as blocks, such as donor",
    )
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
        help="an option of the method, with the value in JSON; may repeat",
    )


def run(args: argparse.Namespace) -> None:
    from nca_core.activity.fit import fit
    from nca_core.activity.folder import write_fit
    from nca_core.activity.validation import validate_prior
    from nca_core.expression.sheet import SHEET_COLUMNS
    from nca_core.io.h5ad import read_expression_or_h5ad
    from nca_core.io.tables import read_table
    from nca_core.network.sources import find_prior
    from nca_core.process import progress
    from nca_core.provenance import provenance
    from nca_core.solvers.methods import resolve_options

    named = ("seed", "max_iter", "tol", "restarts", "inner")
    options = {name: value for name in named if (value := getattr(args, name)) is not None}
    options |= dict(map(_parse_option, args.option))
    resolved = resolve_options(args.method, options)
    reading = {"statistic": args.statistic, "samples": bool(args.samples)}
    expression = read_expression_or_h5ad(args.expression, **reading)
    network, prior_files = find_prior(args.network)
    interactions = [[terms[:2], terms[2:]] for terms in args.interaction or ()]
    design = {
        name: getattr(args, name) for name in ("control", "condition", "adjust", "ratios", "prune")
    }
    design["contrasts"] = [*(args.contrast or ()), *interactions] or None
    sheet = args.samples and read_table(args.samples, columns=SHEET_COLUMNS)
    inputs = [
        path for path in (args.expression, *prior_files, args.samples, args.annotation) if path
    ]

    extra = {}
    with (
        naming(*filter(None, (args.expression, args.network, args.samples))),
        progress(f"fitting {args.method}") as step,
    ):
        common = {"layer": args.layer, "progress": step, **gene_arguments(args)}
        result = fit(expression, network, args.method, samples=sheet, **design, **common, **options)
        if args.validate:
            fitted = (
                expression if hasattr(expression, "obs") else expression[result.activities.columns]
            )
            validation = validate_prior(fitted, network, seed=args.seed, **common)
            extra["prior_validation"] = validation.table()
    settings = {
        "method": args.method,
        "layer": args.layer,
        "statistic": args.statistic,
        **design,
        **gene_arguments(args),
        **vars(resolved),
    }
    write_fit(result, args.output, provenance(settings, inputs), expression, extra, keep=inputs)
    print(result, *result.notes, f"Results are in {args.output}.", sep="\n")


def _parse_option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--option takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value
