"""Predicting later papers: LncRNADisease from the mirror, TRRUST and CollecTRI, by PubMed id.

It also takes `auto` apart, by hiding the references' order and then the references themselves,
and gives what it would expect without its correction.
"""

from dataclasses import replace

import numpy as np
from timing import real_data

from nca_core.config.links import LNCRNA_SOURCES
from nca_core.io.catalogue import fetch
from nca_core.links.back_test import BackTest, Forecast
from nca_core.links.evaluation import Experiment, evaluate_later
from nca_core.links.files import read_links
from nca_core.links.labels import graph_of
from nca_core.links.methods import fit_method
from nca_core.links.protocols import later_split, measure
from nca_core.links.simulation import simulate_links
from nca_core.links.sources import lncrnadisease

METHODS = ["auto", "popularity", "ease", "nmf", "krwrh", "lrlslda"]
CUTS = [26_500_000, 27_500_000, 28_500_000]


def parts_of_auto(graph, cuts):
    for cut in cuts:
        held, growth = later_split(graph, float(cut))
        whole = held.training
        parts = {
            "whole": whole,
            "no order": replace(whole, reports=whole.reports.assign(time=0.0)),
            "no references": replace(whole, reports=None),
        }
        for name, training in parts.items():
            ranker = fit_method("auto", training, 1, {})
            recall, best = (
                measure(held, ranker, [10], 1)["recall"].mean(),
                Forecast.of(held, ranker),
            )
            counts = f"{best.confirmed(held)} confirmed, {best.expected(growth, 0):.0f} uncorrected"
            print(f"{cut} auto, {name}: {recall:.3f}, {counts}")


def compare(graph, methods, cuts=None):
    table = evaluate_later(graph, Experiment(methods, ["later"], True, [], {}, 1, cuts))[1]
    print(table.drop(columns="settings").round(3).to_string(), flush=True)
    parts_of_auto(graph, table["cut"].unique())


def count_implied(graph, cuts):
    """How many of the confirmed pairs would be no news, if the hierarchy were ignored."""
    for cut in cuts:
        held, blind = (later_split(each, cut)[0] for each in (graph, replace(graph, broader=None)))
        best = Forecast.of(blind, fit_method("auto", blind.training, 1, {}))
        print(f"{cut} without the hierarchy: {best.confirmed(blind)}, new {best.confirmed(held)}")


def regulation(path, column):
    """Each gene ranks its regulators."""
    links = read_links(path, references=column)
    return graph_of(links[["column_id", "row_id", "references"]], references="references")


if __name__ == "__main__" and (data := real_data()):
    known = lncrnadisease({name: fetch(name, data / "mirror") for name in LNCRNA_SOURCES})
    graph = graph_of(known.links, references="references", column_parents=known.column_parents)
    compare(graph, METHODS, CUTS)
    count_implied(graph, CUTS)
    print("The report's own back-test", BackTest(graph, "auto", {}, 1).table(), sep="\n")
    compare(regulation(data / "tables/networks/trrust_rawdata.human.tsv", "4"), METHODS[:3])
    compare(regulation(data / "mirror/collectri_with_references.csv", "PMID"), METHODS[:2])
    planted = simulate_links(0, (1000, 300), 6000, (8, 8), 20).links
    planted["paper"] = np.random.default_rng(0).permutation(len(planted))
    past = BackTest(graph_of(planted, references="paper"), "auto", {}, 1)
    print("Simulated groups, in a random order", past.table(), sep="\n")
