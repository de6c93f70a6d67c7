"""The weights of the layers of `integrated`, fitted to known perturbations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import mul

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from nca_core.arrays import Bools, Floats, Ints
from nca_core.network.evidence import LAYERS, WEAKEST, graded_layer, regulon_shares
from nca_core.network.pattern import CLAIM_POWER
from nca_core.network.prior import as_prior
from nca_core.solvers.anchored.solve import STANDING
from nca_core.studies.perturbations import TOP, Benchmark, all_percentiles

START = np.array([1.0] + [0.3] * (len(LAYERS) - 1))
"""The first layer's weight stays at 1. The others are drawn towards their start."""
PULL = 0.005
SOFTNESS = 0.3
FOLDS = 5


@dataclass(frozen=True)
class LayerScores:
    """What a set's scores need of each layer. They are then quick to find for any weights.

    Where layers disagree on a sign, the starting weights decide.
    """

    cross: Floats
    """Layers x regulators x perturbations: weights times values, in the perturbed direction."""
    gram: Floats
    """Layers x layers x regulators: the products of the weights."""
    perturbed: Ints

    def scores(self, weights: Floats) -> Floats:
        squares = np.einsum("k,l,klr->r", weights, weights, self.gram)
        scores = np.tensordot(weights, self.cross, 1)
        scores /= np.sqrt(squares + STANDING * squares.mean())[:, None]
        return scores / scores.std(axis=0)

    def own(self, matrix: Floats) -> Floats:
        return matrix[self.perturbed, np.arange(len(self.perturbed))]

    def only(self, kept: Bools) -> "LayerScores":
        return replace(self, cross=self.cross[:, :, kept], perturbed=self.perturbed[kept])


def layer_scores(
    layers: Mapping[str, pd.DataFrame], benchmarks: Sequence[Benchmark]
) -> list[LayerScores]:
    priors = [as_prior(graded_layer(name, layers[name])) for name in LAYERS]
    shares = [regulon_shares(prior.pattern) for prior in priors]
    regulators = pd.Index(sorted(set().union(*(prior.regulators for prior in priors))))
    results = []
    for benchmark in benchmarks:
        genes, ranked, truth = benchmark.expression.index, benchmark.ranked, benchmark.truth
        sizes, votes = [], []
        for prior, share in zip(priors, shares, strict=True):
            pattern = prior.pattern
            gene = genes.get_indexer(prior.targets)[pattern.gene]
            regulator = regulators.get_indexer(prior.regulators)[pattern.regulator]
            kept = (gene >= 0) & (gene != genes.get_indexer(regulators)[regulator])
            at, shape = (gene[kept], regulator[kept]), (len(genes), len(regulators))
            sizes.append(sparse.csr_array((share[kept], at), shape))
            votes.append(sparse.csr_array(((share * pattern.sign)[kept], at), shape))
        edges = (sum(sizes[1:], sizes[0].sign()) >= WEAKEST).astype(float)
        factors = edges * edges.sum(axis=1).clip(1)[:, None] ** -CLAIM_POWER
        factors = factors - 2 * factors * (sum(map(mul, START, votes)) < 0)
        parts = [(part * factors).tocsr()[:, regulators.get_indexer(ranked)] for part in sizes]
        values = benchmark.expression[truth["sample"]] * truth["sign"].to_numpy()
        values = (values - values.mean()).fillna(0.0).to_numpy()
        cross = np.array([part.T @ values for part in parts])
        gram = np.array([[(one * other).sum(axis=0) for other in parts] for one in parts])
        results.append(LayerScores(cross, gram, ranked.get_indexer(truth["regulator"])))
    return results


def fit_weights(sets: Sequence[LayerScores]) -> pd.Series:
    """Minimise the mean log of the perturbed regulator's smoothed rank."""

    def loss(logs: Floats) -> float:
        ranks = []
        for scored in sets:
            scores = scored.scores(np.exp(np.append(0, logs)))
            ranks.append(special.expit((scores - scored.own(scores)) / SOFTNESS).mean(axis=0))
        distance = ((logs - np.log(START[1:])) ** 2).sum()
        return float(np.log(np.concatenate(ranks) + 0.05).mean() + PULL * distance)

    best = optimize.minimize(loss, np.log(START[1:]), method="L-BFGS-B", tol=1e-6)
    return pd.Series(np.exp(np.append(0, best.x)), list(LAYERS))


def cross_validate(sets: Sequence[LayerScores], truth: pd.DataFrame) -> pd.DataFrame:
    """Mean percentiles and top rates under weights fitted to other data, and under unfitted ones.

    `truth` has the set, regulator and study of each perturbation, in the order of `sets`. A fold
    of regulators is held out with every study that it occurs in, unless that is a whole set.
    """
    members = [(truth["set"] == name).to_numpy() for name in truth["set"].unique()]

    def found(weights: Floats) -> Floats:
        return np.concatenate([s.own(all_percentiles(s.scores(weights))) for s in sets])

    def held_out(folds: Sequence[Bools]) -> Floats:
        result = np.empty(len(truth))
        for fold in folds:
            shared = truth["study"].isin(truth["study"][fold]).to_numpy()
            several = truth.groupby("set")["study"].transform("nunique").to_numpy() > 1
            training = ~fold & ~(shared & several)
            kept = [s.only(training[own]) for s, own in zip(sets, members, strict=True)]
            result[fold] = found(fit_weights(kept).to_numpy())[fold]
        return result

    fold = pd.factorize(truth["regulator"], sort=True)[0] % FOLDS
    table = pd.DataFrame(
        {
            "unfitted weights": found(START),
            "regulators and studies held out": held_out([fold == k for k in range(FOLDS)]),
            "set held out": held_out(members),
            "nothing held out": found(fit_weights(sets).to_numpy()),
        }
    )
    by_set = table.groupby(truth["set"].to_numpy()).mean().T
    return by_set.assign(all=table.mean(), top=100 * (table >= TOP).mean())
