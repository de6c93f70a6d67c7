"""The flags on gene ids, which `fit` and `apply` share."""

import argparse


def add_gene_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--species",
        help="of the data, such as mouse, rat or yeast; default: recognised from the ids",
    )
    add("--id-type", help="symbol, ensembl or entrez; default: recognised")
    add("--annotation", metavar="TABLE", help="each id's gene, for probes and the like")
    add("--orthologues", metavar="TABLE", help="each gene's counterpart in the prior's species")


def gene_arguments(args: argparse.Namespace) -> dict[str, str | None]:
    names = ("species", "id_type", "annotation", "orthologues")
    return {name: value for name in names if (value := getattr(args, name))}
