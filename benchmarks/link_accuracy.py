"""recall@10 of `auto`, tuned baselines and the IMC family on the link sets under NCA_TEST_DATA.

Usage: link_accuracy.py [METHOD ...]. The IMC family is slow, so it is tuned once for each
protocol, inside the first split's training data.
"""

import sys

import pandas as pd
from timing import real_data

from nca_core.io.tables import read_features
from nca_core.links.data import AXES
from nca_core.links.evaluation import (
    IMC_FAMILY,
    Experiment,
    evaluate,
    inner_splits,
    summarise,
    tune,
)
from nca_core.links.files import read_links
from nca_core.links.labels import graph_of
from nca_core.links.protocols import FOLDS, split

DEFAULT = ["auto", "kernel_ridge", "krwrh", "lrlslda", "ease", "nmf", "popularity", *IMC_FAMILY]
SEED = 1


def recalls(folder, methods):
    features = [
        {path.name: read_features(path) for path in sorted(folder.glob(f"{axis}_features_*"))}
        for axis in AXES
    ]
    graph = graph_of(read_links(folder / "associations.tsv"), *features)
    graph = graph.take(graph.rows.described(), graph.columns.described())
    for protocol in FOLDS:
        if protocol == "new_both" and graph.shape[1] < 20 * FOLDS[protocol]:
            continue
        inner = inner_splits(split(graph, protocol, SEED, 0).training, protocol, SEED)
        options = {name: tune(name, inner, SEED, {}) for name in methods if name in IMC_FAMILY}
        experiment = Experiment(methods, [protocol], True, [], options, SEED)
        lines = evaluate(graph, experiment, range(10))
        enough = "k == 10 and candidates >= 20 and test_links >= 30"
        yield summarise(lines).query(enough).assign(set=folder.name)


if __name__ == "__main__" and (data := real_data()):
    folders = sorted((data / "tables" / "links").iterdir())
    table = pd.concat(
        each for folder in folders for each in recalls(folder, sys.argv[1:] or DEFAULT)
    )
    for metric in ("recall", "recall_two_links"):
        for value in ("mean", "standard_error"):
            chosen = table[table["metric"] == metric]
            wide = chosen.pivot(index=["protocol", "set"], columns="method", values=value)
            print(f"{metric}: {value}", wide.round(3).to_string(), sep="\n")
