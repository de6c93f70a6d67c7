"""Rank the likely new links: overall, of each row and of each column."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "links", help="a table whose first two columns are a row id and a column id"
    )
    parser.add_argument(
        "--references", metavar="COLUMN", help="each link's studies, as PubMed ids or labels"
    )
    parser.add_argument(
        "--dates", metavar="COLUMN", help="each link's year or date; needless with PubMed ids"
    )
    for axis in ("row", "column"):
        parser.add_argument(
            f"--{axis}-features",
            action="append",
            default=[],
            metavar="FILE",
            help=f"numbers or a similarity matrix, by {axis} id; may be repeated",
        )
        parser.add_argument(
            f"--{axis}-names", metavar="FILE", help="ids and their names, then any synonyms"
        )
    parser.add_argument(
        "--column-parents",
        metavar="FILE",
        help="terms and their broader terms, or an .obo ontology, which also merges synonyms",
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the results' folder")
    parser.add_argument("--method", default="auto", help="auto (default), imc, rimc, srimc, ...")
    parser.add_argument("--top", type=int, default=20, help="candidates for each (default 20)")
    parser.add_argument("--best", type=int, default=200, help="candidates overall (default 200)")
    parser.add_argument("--keep-known", action="store_true", help="list known links too, marked")
    parser.add_argument("--rank", type=int, help="of imc, rimc, srimc and nmf (default 100)")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    from pathlib import Path

    from nca_core.io.output import own_folder, write_table
    from nca_core.io.tables import read_features
    from nca_core.links.data import AXES, LinkData
    from nca_core.links.files import read_links, read_names, read_parents
    from nca_core.links.model import fit_link_data
    from nca_core.provenance import provenance
    from nca_core.report.links import verdict
    from nca_core.report.links_page import report_of

    features = {
        axis: {path: read_features(path) for path in getattr(args, f"{axis}_features")}
        for axis in AXES
    }
    known = [
        label for side in features.values() for table in side.values() for label in table.index
    ]
    data = LinkData(read_links(args.links, known, args.references, args.dates), features)
    for axis in AXES:
        if path := getattr(args, f"{axis}_names"):
            data.names[axis] = read_names(path, data.links[f"{axis}_id"].unique())
    if args.column_parents:
        data.add_parents(read_parents(args.column_parents, data.links["column_id"].unique()))
    model = fit_link_data(data, args.method, {"rank": args.rank}, args.seed)
    tables, lookup = model.results(args.top, args.best, args.keep_known)
    named = [args.links, args.row_names, args.column_names, args.column_parents]
    inputs = [*filter(None, named), *args.row_features, *args.column_features]
    keys = ("method", "rank", "references", "dates", "top", "best", "keep_known")
    name, settings = Path(args.links).name, {key: getattr(args, key) for key in keys}
    record = provenance({"links": {name: settings}, "seed": args.seed}, inputs)
    page = report_of(lookup, record, name)
    with own_folder(args.output, inputs) as path_for:
        for stem, table in tables.items():
            if len(table) or stem not in ("back_test", "matches"):
                write_table(table, path_for(f"{stem}.tsv"))
        path_for("report.html").write_text(page, encoding="utf-8")
    print(verdict(lookup), f"Open {Path(args.output, 'report.html')}.", sep="\n")
