"""Simulated compliant instances with planted strengths and activities, and their recovery."""

from dataclasses import dataclass

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError
from nca_core.network.criteria import check_criteria
from nca_core.network.pattern import Pattern
from nca_core.solvers.solution import Solution

MOST_DRAWS = 200
OUTLIER_SIZE = 3.0
"""The standard deviation of an outlying sample's extra noise, over that of the signal."""


@dataclass(frozen=True)
class Planting:
    """`noise` is a standard deviation, as a share of the signal's root mean square."""

    genes: int = 200
    regulators: int = 10
    samples: int = 24
    regulators_per_gene: int = 2
    repressing: float = 0.3
    """The share of edges with a negative strength."""
    noise: float = 0.0
    outliers: int = 0
    wrong_edges: float = 0.0
    """The share of the prior's edges that name a regulator which does not act on that gene."""


@dataclass(frozen=True)
class Planted:
    """expression = strengths @ activities + noise, and `pattern` is the prior to give a solver."""

    expression: Floats
    pattern: Pattern
    strengths: Floats
    """Dense, genes x regulators."""
    activities: Floats
    outliers: Ints

    def recovery(self, solution: Solution) -> tuple[Floats, Floats]:
        """For each regulator, how well its activities and its strengths were found, from 0 to 1.

        These are the absolute correlation over samples, and the absolute cosine over genes.
        """
        found, true = solution.activities, self.activities
        return (
            absolute_correlations(found, true),
            _absolute_cosines(
                self.pattern.matrix(solution.strengths).toarray().T, self.strengths.T
            ),
        )


def plant(design: Planting, rng: np.random.Generator) -> Planted:
    """Draw an instance whose true network and prior both meet criteria 1 and 2.

    Strengths have sizes from 0.5 to 1.5, and activities are standard normal. The same generator
    state gives the same truth at any noise, number of outliers and share of wrong edges.
    """
    ranked, truth = _draw_network(design, rng)
    strengths = truth.matrix(truth.sign * rng.uniform(0.5, 1.5, truth.n_edges)).toarray()
    activities = rng.standard_normal((design.regulators, design.samples))
    expression = strengths @ activities
    size = np.sqrt(np.mean(expression**2))
    expression += design.noise * size * rng.standard_normal(expression.shape)
    outliers = np.sort(rng.permutation(design.samples)[: design.outliers])
    prior = _draw_prior(design, truth, ranked, rng)
    expression[:, outliers] += (
        OUTLIER_SIZE * size * rng.standard_normal((design.genes, design.outliers))
    )
    return Planted(expression, prior, strengths, activities, outliers)


def absolute_correlations(one: Floats, other: Floats) -> Floats:
    """|r| between matching rows. A constant row has 0."""
    return _absolute_cosines(one - one.mean(axis=1)[:, None], other - other.mean(axis=1)[:, None])


def _absolute_cosines(one: Floats, other: Floats) -> Floats:
    lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.minimum(np.abs(np.sum(one * other, axis=1)) / np.maximum(lengths, 1e-300), 1.0)


def _draw_network(design: Planting, rng: np.random.Generator) -> tuple[Ints, Pattern]:
    """All regulators in a random order for each gene, and the network of the first few."""
    shape, degree = (design.genes, design.regulators), design.regulators_per_gene
    gene = np.repeat(np.arange(design.genes), degree)
    for _ in range(MOST_DRAWS):
        ranked = np.argsort(rng.random(shape), axis=1)
        signs = np.where(rng.random(len(gene)) < design.repressing, -1.0, 1.0)
        network = Pattern.from_edges(gene, ranked[:, :degree].ravel(), signs, shape)
        if _identifiable(network, design):
            return ranked, network
    raise _too_dense(design)


def _draw_prior(
    design: Planting, truth: Pattern, ranked: Ints, rng: np.random.Generator
) -> Pattern:
    """The truth with some edges moved to a regulator that their gene does not have."""
    n_wrong, degree = round(design.wrong_edges * truth.n_edges), design.regulators_per_gene
    if not n_wrong:
        return truth
    strangers = ranked[:, degree : 2 * degree].ravel()
    for _ in range(MOST_DRAWS):
        wrong = rng.permutation(truth.n_edges) < n_wrong
        regulator = np.where(wrong, strangers, truth.regulator)
        prior = Pattern.from_edges(truth.gene, regulator, truth.sign, ranked.shape)
        if _identifiable(prior, design):
            return prior
    raise _too_dense(design)


def _identifiable(network: Pattern, design: Planting) -> bool:
    return not check_criteria(network, design.samples).confounded.any()


def _too_dense(design: Planting) -> InputError:
    return InputError(
        f"No random network of {design.genes} genes and {design.regulators} regulators, with "
        f"{design.regulators_per_gene} a gene, met criteria 1 and 2 in {MOST_DRAWS} draws. "
        "Use more genes, or fewer regulators a gene."
    )
