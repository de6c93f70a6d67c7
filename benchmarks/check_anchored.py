"""The default method on real data: known regulators, intervals on real noise, and stability."""

import logging

import numpy as np
import pandas as pd
from timing import real_data

import nca_core
from nca_core.io.tables import read_expression
from nca_core.studies.calibration import planted_coverage, shuffled_positives
from nca_core.studies.perturbations import decoupler_scores


def leaders(expression, network):
    return nca_core.fit(expression, network, ratios=True).scores.abs().idxmax()


def changed(one, other):
    return f"{(one != other[one.index]).mean():.0%}"


def main():
    if not (folder := real_data()):
        return
    tgfb = folder / "tables" / "tgfb_time_course"
    ratios = read_expression(tgfb / "log2_ratios.tsv.gz")
    arrays = read_expression(tgfb / "expression_log10.tsv.gz") * np.log2(10)
    sheet = pd.read_csv(tgfb / "samples.tsv", sep="\t")
    pairs = [group.iloc[:2] for _, group in sheet.groupby("time_h")["sample"]]
    noise = pd.DataFrame({first: arrays[first] - arrays[second] for first, second in pairs})
    mouse = read_expression(folder / "tables/mammalian_perturbations/mouse_geo/expression.tsv.gz")

    ulm = decoupler_scores("ulm", ratios, nca_core.load_prior("collectri"), 5)
    print("SMAD3 by ULM:", ulm.rank(ascending=False).loc["SMAD3"].tolist(), "of", len(ulm))
    for name in ("collectri", "integrated"):
        network = nca_core.load_prior(name)
        scores = nca_core.fit(ratios, network).scores
        print(f"\n{name}\nSMAD3:", scores.rank(ascending=False).loc["SMAD3"].tolist(), len(scores))
        print(planted_coverage(noise, network, seed=1).to_string(index=False))
        print(shuffled_positives(ratios, network, seed=1).to_string(index=False))
        fifty = mouse.iloc[:, :50]
        more = changed(leaders(fifty.iloc[:, :49], network), leaders(fifty, network))
        print("Leaders changed by a 50th sample:", more)
        sources = network["source"].value_counts().index
        fewer, more = (network[network["source"].isin(sources[:n])] for n in (400, 401))
        print("By a 401st regulator:", changed(leaders(fifty, fewer), leaders(fifty, more)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
