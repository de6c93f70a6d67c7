"""Test a network against the NCA criteria, and show what division and pruning make of it."""

import argparse
from pathlib import Path

from nca_core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("network", type=Path, help="a file of edges, or a source's name, such as collectri")
    add("--samples", type=int, required=True, metavar="K", help="the number of samples")
    add("--subspace", action="store_true", help="require no more regulators than samples")
    add("-o", "--output", type=Path, metavar="TSV", help="write a row for each regulator")


def run(args: argparse.Namespace) -> None:
    from nca_core.io.output import write_table
    from nca_core.network.check import check_prior, division_table
    from nca_core.network.prior import as_prior
    from nca_core.network.sources import find_prior

    if args.output and args.output.resolve() == args.network.resolve():
        raise InputError(f"The result would replace the input {args.network}. Name another file.")
    prior = as_prior(find_prior(args.network)[0])
    check = check_prior(prior, args.samples, args.subspace)
    pattern = prior.pattern
    print(f"{pattern.n_regulators} regulators, {pattern.n_genes} targets, {pattern.n_edges} edges.")
    print(check, flush=True)
    table = division_table(prior, args.samples, args.subspace)
    if not check.compliant:
        sizes = table["part"].value_counts().sort_index()
        print(f"Division keeps {sizes.sum()} regulators, in parts of {', '.join(map(str, sizes))}.")
        print(f"Pruning, as classical NCA does, keeps {table['kept_by_pruning'].sum()}.")
    if args.output:
        write_table(table, args.output)
