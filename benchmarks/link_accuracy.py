"""recall@10 of `auto` and of tuned baselines on the link sets under NCA_TEST_DATA.

Usage: link_accuracy.py [METHOD ...]. The IMC family is slow to tune, and runs only when named.
"""

import sys

import pandas as pd
from timing import real_data

from nca_core.io.tables import read_expression
from nca_core.links.evaluation import Experiment, evaluate, summarise
from nca_core.links.files import AXES, read_links
from nca_core.links.labels import graph_of
from nca_core.links.protocols import FOLDS

DEFAULT = ["auto", "kernel_ridge", "krwrh", "lrlslda", "ease", "nmf", "popularity"]


def recalls(folder, methods):
    features = [
        {path.name: read_expression(path) for path in sorted(folder.glob(f"{axis}_features_*"))}
        for axis in AXES
    ]
    graph = graph_of(read_links(folder / "associations.tsv"), *features)
    experiment = Experiment(methods, list(FOLDS), tune=True, corrupted=[], options={}, seed=1)
    summary = summarise(evaluate(graph, experiment, range(10)))
    enough = "metric == 'recall' and k == 10 and candidates >= 20 and test_links >= 30"
    return summary.query(enough).assign(set=folder.name)


if __name__ == "__main__" and (data := real_data()):
    folders = sorted((data / "tables" / "links").iterdir())
    table = pd.concat(recalls(folder, sys.argv[1:] or DEFAULT) for folder in folders)
    for value in ("mean", "standard_error"):
        wide = table.pivot(index=["protocol", "set"], columns="method", values=value)
        print(value, wide.round(3).to_string(), sep="\n")
    print(table.groupby(["protocol", "method"])["mean"].mean().unstack().round(3).to_string())
