"""Predicting later papers: LncRNADisease from the mirror, and TRRUST, both by PubMed id.

It also takes `auto` apart, by hiding the references' order and then the references themselves.
"""

from dataclasses import replace

from timing import real_data

from nca_core.config.links import LNCRNA_SOURCES
from nca_core.io.catalogue import fetch
from nca_core.links.evaluation import Experiment, best_confirmed, evaluate_later
from nca_core.links.files import read_links
from nca_core.links.labels import graph_of
from nca_core.links.methods import fit_method
from nca_core.links.protocols import later_split, measure
from nca_core.links.sources import lncrnadisease

METHODS = ["auto", "popularity", "ease", "nmf", "krwrh", "lrlslda"]


def parts_of_auto(graph, cuts):
    for cut in cuts:
        held, growth = later_split(graph, float(cut))
        reports = held.training.reports
        for name, kept in [("no order", reports.assign(time=0.0)), ("no references", None)]:
            ranker = fit_method("auto", replace(held.training, reports=kept), 1, {})
            recall = measure(held, ranker, [10], 1)["recall"].mean()
            print(f"{cut} auto, {name}: {recall:.3f}", best_confirmed(held, ranker, growth)[0])


def compare(links, methods, cuts=None):
    graph = graph_of(links, references="references")
    table = evaluate_later(graph, Experiment(methods, ["later"], True, [], {}, 1, cuts))[1]
    print(table.round(3).to_string(), flush=True)
    parts_of_auto(graph, table["cut"].unique())


if __name__ == "__main__" and (data := real_data()):
    sources = {name: fetch(name, data / "mirror") for name in LNCRNA_SOURCES}
    compare(lncrnadisease(sources).links, METHODS, [26_500_000, 27_500_000, 28_500_000])
    trrust = read_links(data / "tables/networks/trrust_rawdata.human.tsv", references="4")
    compare(trrust[["column_id", "row_id", "references"]], METHODS[:4])
