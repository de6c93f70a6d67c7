"""Apply the strengths of an earlier fit to new samples."""

import argparse
from pathlib import Path

from nca_core.commands.genes import add_gene_arguments, gene_arguments
from nca_core.errors import naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="the model.npz of a fit")
    add("expression", type=Path, help="log ratios, genes x samples, or single cells")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--layer", help="the layer of an .h5ad file, if its counts are not found")
    add_gene_arguments(parser)
    add("--statistic", metavar="COLUMN", help="the column to take from a table of test results")
    add("--ratios", action="store_true", help="take the values as log ratios, however they look")


def run(args: argparse.Namespace) -> None:
    from nca_core.activity.folder import write_fit
    from nca_core.activity.saved import load_model
    from nca_core.io.cell_files import holds_cells
    from nca_core.io.cells import read_anndata
    from nca_core.io.tables import read_expression
    from nca_core.provenance import provenance

    model = load_model(args.model)
    if holds_cells(args.expression):
        expression = read_anndata(args.expression)
    else:
        expression = read_expression(args.expression, statistic=args.statistic)
    inputs = list(filter(None, (args.model, args.expression, args.annotation, args.orthologues)))
    with naming(*inputs):
        estimates = model.apply(expression, args.layer, ratios=args.ratios, **gene_arguments(args))
    settings = {name: getattr(args, name) for name in ("layer", "statistic", "ratios")}
    record = provenance({"method": model.method, **settings, **gene_arguments(args)}, inputs)
    write_fit(estimates, args.output, record, expression, keep=inputs)
    if estimates.translation and not estimates.translation.as_given.all():
        print(estimates.translation.check().text)
    print(f"Results are in {args.output}.")
