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
        parser.add_argument(f"--{axis}-names", metavar="FILE", help="ids and their readable names")
    parser.add_argument(
        "--column-parents", metavar="FILE", help="terms and their broader terms, or an .obo file"
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the results' folder")
    parser.add_argument("--method", default="auto", help="auto (default), imc, rimc, srimc, ...")
    parser.add_argument("--top", type=int, default=20, help="candidates for each (default 20)")
    parser.add_argument("--best", type=int, default=200, help="candidates overall (default 200)")
    parser.add_argument("--keep-known", action="store_true", help="list known links too, marked")
    parser.add_argument("--rank", type=int, help="of imc, rimc, srimc and nmf (default 100)")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    from nca_core.io.output import own_folder, write_table
    from nca_core.io.tables import read_features
    from nca_core.links.files import AXES, LinkData, read_links, read_names, read_parents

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
        data.column_parents = read_parents(args.column_parents, data.links["column_id"].unique())
    options = {"rank": args.rank}
    tables = data.ranked(args.method, options, args.seed, args.top, args.best, args.keep_known)
    inputs = [args.links, args.row_names, args.column_names, args.column_parents]
    inputs += args.row_features + args.column_features
    with own_folder(args.output, filter(None, inputs)) as path_for:
        for name, table in tables.items():
            write_table(table, path_for(name))
