"""Fit the weights of `integrated`'s layers to known perturbations, and cross-validate them."""

import pandas as pd
from timing import real_data

import nca_core
from nca_core.io.tables import read_expression, read_table
from nca_core.network.sources import layers
from nca_core.studies.perturbations import make_benchmark
from nca_core.studies.prior_weights import cross_validate, fit_weights, layer_scores


def main():
    if not (folder := real_data()):
        return
    collectri, benchmarks, studies = nca_core.load_prior("collectri"), {}, []
    for path in sorted((folder / "tables" / "mammalian_perturbations").iterdir()):
        truth = read_table(path / "perturbations.tsv")
        expression = read_expression(path / "expression.tsv.gz")
        benchmarks[path.name] = scored = make_benchmark(expression, collectri, truth, 5)
        study = truth.drop_duplicates("sample").set_index("sample")["study"]
        studies.append(scored.truth.assign(set=path.name, study=scored.truth["sample"].map(study)))
    sets = layer_scores(layers(), list(benchmarks.values()))
    print(cross_validate(sets, pd.concat(studies, ignore_index=True)).round(1).to_string())
    print(fit_weights(sets).round(2).to_string())


if __name__ == "__main__":
    main()
