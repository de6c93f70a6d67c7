"""Rank the likely new links of each row and each column."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "links", help="a table whose first two columns are a row id and a column id"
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
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the results' folder")
    parser.add_argument("--method", default="auto", help="auto (default), imc, rimc, srimc, ...")
    parser.add_argument("--top", type=int, default=20, help="candidates for each (default 20)")
    parser.add_argument("--keep-known", action="store_true", help="list known links too, marked")
    parser.add_argument("--rank", type=int, help="of imc, rimc, srimc and nmf (default 100)")
    parser.add_argument("--seed", type=int, default=0)


def run(args: Namespace) -> None:
    from nca_core.io.tables import read_expression
    from nca_core.links.files import AXES, LinkData, read_links, read_names
    from nca_core.links.ranking import rank_into

    features = {
        axis: {path: read_expression(path) for path in getattr(args, f"{axis}_features")}
        for axis in AXES
    }
    known = [
        label for side in features.values() for table in side.values() for label in table.index
    ]
    data = LinkData(read_links(args.links, known), features)
    for axis in AXES:
        if path := getattr(args, f"{axis}_names"):
            data.names[axis] = read_names(path, data.links[f"{axis}_id"].unique())
    options = {"rank": args.rank}
    rank_into(args.output, data, args.method, options, args.seed, args.top, args.keep_known)
