"""Whether the default method's errors and p-values mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.activity.alignment import align
from nca_core.activity.estimates import Z_95
from nca_core.activity.fit import fit
from nca_core.activity.measured import as_measured
from nca_core.arrays import Floats, replicate_rng
from nca_core.errors import InputError
from nca_core.names import match_key
from nca_core.network.prior import Prior, as_prior
from nca_core.studies.perturbations import decoupler_scores

FALSE_EDGES = 0.2
FLIPPED_SIGNS = 0.1
WITHHELD_SIGNS = (0.0, 0.5, 1.0)
LEVEL = 0.05
SHUFFLES = 10


@dataclass(frozen=True)
class Simulated:
    expression: pd.DataFrame
    network: pd.DataFrame
    """The prior that a method is given, with its false edges and wrong signs."""
    activities: pd.DataFrame
    """The truth, in the units of true strengths at unit root mean square."""


def large_regulons(network: pd.DataFrame, least_targets: int) -> Prior:
    """The regulators with enough targets other than themselves."""
    edges = as_prior(network).edges()
    edges = edges[match_key(edges["source"]) != match_key(edges["target"])]
    edges = edges[edges.groupby("source")["target"].transform("size") >= least_targets]
    if edges["source"].nunique() < 2:
        raise InputError(f"Fewer than two regulators have {least_targets} or more targets.")
    return as_prior(edges)


def simulate(
    prior: Prior,
    n_samples: int,
    rng: np.random.Generator,
    withheld: float = 0.0,
    inactive: float = 0.0,
) -> Simulated:
    """E = AP + noise, with lognormal(0, 0.5) strengths and standard normal activities and noise.

    A false edge has no strength. `withheld` is the share of signs that the given prior lacks, and
    `inactive` the share of regulators whose activity is zero in every sample.
    """
    pattern = prior.pattern
    false, flipped, hidden = rng.random((3, pattern.n_edges))
    signs = np.where(pattern.sign == 0, 1.0, pattern.sign)
    strengths = signs * rng.lognormal(0, 0.5, pattern.n_edges) * (false >= FALSE_EDGES)
    activities = rng.standard_normal((pattern.n_regulators, n_samples))
    activities[rng.permutation(pattern.n_regulators) < inactive * pattern.n_regulators] = 0.0
    values = pattern.matrix(strengths) @ activities + rng.normal(size=(pattern.n_genes, n_samples))
    given = np.where(flipped < FLIPPED_SIGNS, -signs, signs)
    unit = pattern.root_mean_squares(strengths)
    samples = [f"simulated_{number + 1}" for number in range(n_samples)]
    return Simulated(
        pd.DataFrame(values, prior.targets, samples),
        prior.edges().assign(weight=np.where(hidden < withheld, np.nan, given)),
        pd.DataFrame(activities * unit[:, None], prior.regulators, samples),
    )


def unexplained(estimate: pd.DataFrame, truth: pd.DataFrame) -> float:
    """The mean of 1 - r^2 across samples, over the regulators that are active."""
    active = truth[truth.any(axis=1)]
    return float((1 - active.corrwith(estimate.loc[active.index], axis=1) ** 2).mean())


def calibrate(
    network: pd.DataFrame, samples: Sequence[int], replicates: int, least_targets: int, seed: int
) -> pd.DataFrame:
    """The default method and decoupler's ULM on simulations, averaged over the replicates."""
    prior = large_regulons(network, least_targets)
    rows = []
    for n_samples in sorted(set(samples)):
        for withheld in WITHHELD_SIGNS:
            for replicate in range(replicates):
                rng = replicate_rng(seed, n_samples, replicate)
                rows.append(
                    {"simulated_samples": n_samples, "signs_withheld": withheld}
                    | _recovery(simulate(prior, n_samples, rng, withheld))
                    | _detection(simulate(prior, n_samples, rng, withheld, inactive=0.5))
                )
    settings = ["simulated_samples", "signs_withheld"]
    return pd.DataFrame(rows).groupby(settings, as_index=False).mean()


def _recovery(case: Simulated) -> dict[str, float]:
    result, truth = fit(case.expression, case.network), case.activities
    ulm = decoupler_scores("ulm", case.expression, case.network, 1)
    misses = (result.activities.loc[truth.index] - truth).abs() / result.standard_errors
    return {
        "unexplained": unexplained(result.activities, truth),
        "unexplained_ulm": unexplained(ulm, truth),
        "coverage": float((misses.to_numpy() <= Z_95).mean()),
    }


def _detection(case: Simulated) -> dict[str, float]:
    truth = case.activities
    p_values = _p_values(case.expression, case.network).loc[truth.index].to_numpy()
    ulm = decoupler_scores("ulm", case.expression, case.network, 1).loc[truth.index].to_numpy()
    null = truth.to_numpy() == 0

    def power(evidence: Floats) -> float:
        return float((evidence[~null] > np.quantile(evidence[null], 1 - LEVEL)).mean())

    return {
        "false_positives": float((p_values[null] < LEVEL).mean()),
        "power": power(-p_values),
        "power_ulm": power(np.abs(ulm)),
    }


def _p_values(expression: pd.DataFrame, network: pd.DataFrame) -> pd.DataFrame:
    return fit(expression, network, ratios=True).matrices()["p_values"]


def shuffled_positives(expression: pd.DataFrame, network: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The share of unadjusted p-values below 0.05 when the genes' labels are shuffled."""
    genes, rates = expression.sort_index(), []
    for shuffle in range(SHUFFLES):
        labels = replicate_rng(seed, shuffle).permutation(genes.index)
        rates.append((_p_values(genes.set_axis(labels), network).to_numpy() < LEVEL).mean())
    summary = {"below_0.05": np.mean(rates), "lowest": min(rates), "highest": max(rates)}
    return pd.DataFrame([{"shuffles": SHUFFLES} | summary])


def planted_coverage(
    noise: pd.DataFrame, network: pd.DataFrame, seed: int, size: float = 0.5, active: int = 5
) -> pd.DataFrame:
    """The share of 95% intervals that cover an activity which is added to real noise.

    `noise` holds differences between replicates. Each sample gets `active` random regulators at
    plus or minus `size`, along the strengths that the fit of the noise reports.
    """
    aligned = align(as_measured(noise), as_prior(network), all_genes=True)
    noise = pd.DataFrame(aligned.values, aligned.modelled.targets)
    alone = fit(noise, network, ratios=True)
    edges, shape = alone.strengths, alone.activities.shape
    regulator = alone.activities.index.get_indexer(edges["source"])
    gene = noise.index.get_indexer(edges["target"])
    loadings = sparse.csr_array((edges["strength"], (gene, regulator)), (len(noise), shape[0]))
    covered = []
    for trial in range(SHUFFLES):
        rng = replicate_rng(seed, trial)
        truth = size * rng.choice([-1, 1], shape) * (rng.random(shape).argsort(axis=0) < active)
        result = fit(noise + loadings @ truth, network, ratios=True)
        misses = ((result.activities - truth).abs() / result.standard_errors).to_numpy()
        covered += list(misses[truth != 0] <= Z_95)
    quiet = (alone.activities.abs() / alone.standard_errors).to_numpy() <= Z_95
    summary = {"planted": len(covered), "covered": np.mean(covered), "zero_covered": quiet.mean()}
    return pd.DataFrame([summary])
