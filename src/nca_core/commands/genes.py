"""The flags on gene ids, which `fit` and `apply` share."""

import argparse


def add_gene_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--species", help="of the data: human or mouse; default: recognised from the ids")
    add("--id-type", help="symbol, ensembl or entrez; default: recognised")
    add("--annotation", metavar="TABLE", help="each id's gene, for probes and for other species")


def gene_arguments(args: argparse.Namespace) -> dict[str, str | None]:
    return {name: getattr(args, name) for name in ("species", "id_type", "annotation")}
