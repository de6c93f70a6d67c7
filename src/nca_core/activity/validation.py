"""Whether the prior predicts held-out genes better than the same prior with shuffled targets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from nca_core.activity.alignment import Aligned, align, named
from nca_core.activity.fitting import named_in
from nca_core.activity.measured import as_measured, as_ratios
from nca_core.checks import Check
from nca_core.errors import InputError, require_number
from nca_core.expression.study import Study
from nca_core.genes.translation import Annotation
from nca_core.names import name_order
from nca_core.network.sources import prior_of
from nca_core.solvers.anchored.solve import prior_model, standardised
from nca_core.solvers.anchored.trust import Judge
from nca_core.solvers.solution import Progress
from nca_core.threads import one_blas_thread

MOST_SAMPLES = 16
LEVEL = 0.025


@dataclass(frozen=True)
class PriorValidation:
    """`explained` is the share of the held-out targets' variance that the prior predicts."""

    explained: float
    explained_shuffled: float
    """The mean over the shuffles."""
    explained_best_shuffle: float
    p_value: float
    """One-sided, that the prior does no better than one more shuffle would."""
    held_out_values: int
    shuffles: int

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([vars(self)])

    def check(self) -> Check:
        shares = f"{self.explained:.1%}, against {self.explained_shuffled:.1%} when shuffled"
        if ok := self.p_value < LEVEL:
            text = f"The prior predicts part of the changes of held-out genes: {shares}."
        else:
            text = (
                f"The prior predicts these data no better than shuffled targets do ({shares}), so "
                "do not rely on the ranking. Check that gene names and values belong together."
            )
        return Check("prior explains the data", ok, text)


def validate_prior(
    expression: Any,
    network: pd.DataFrame | str | Path,
    *,
    shuffles: int = 9,
    seed: int = 0,
    layer: str | None = None,
    species: str | None = None,
    id_type: str | None = None,
    annotation: Annotation | None = None,
    orthologues: Annotation | None = None,
    progress: Progress = None,
) -> PriorValidation:
    """Predict each target from the other targets of its regulators, and again after shuffles.

    Each shuffle permutes the targets' labels, which keeps every regulon's size, overlaps and signs.
    The p-value sets the prior against the spread of the shuffles, by a t-test for a new
    observation. Of more than 16 samples, an even spread of 16 is used. A study from `prepare`
    brings its own species and ids.
    """
    require_number("shuffles", shuffles, 2, whole=True)
    prior = prior_of(network)
    if isinstance(expression, Study):
        blind = expression.blind()
        given = named_in(expression, blind.values if blind else expression.log_ratios, prior)
    else:
        measured = as_ratios(as_measured(expression, layer, "log levels"))
        given = named(measured, prior, species, id_type, annotation, orthologues)
    aligned = align(given, prior, all_genes=True)
    return validate_aligned(aligned, shuffles, seed, progress)


@one_blas_thread()
def validate_aligned(
    aligned: Aligned, shuffles: int = 9, seed: int = 0, progress: Progress = None
) -> PriorValidation:
    whole = aligned.modelled.pattern
    pattern, targets, _ = whole.select(np.arange(whole.n_regulators))
    values, seen = standardised(aligned.values[targets], MOST_SAMPLES)
    if len(values) < 3 or not values.any():
        raise InputError("There are too few measured targets to hold any of their values out.")
    judge, rng = Judge(pattern, prior_model(pattern).strengths), np.random.default_rng(seed)
    by_name, results = name_order(aligned.modelled.targets[targets]), [judge.judge(values)]
    for _ in range(shuffles):
        results.append(judge.judge(values[rng.permutation(by_name)[np.argsort(by_name)]]))
        if progress:
            progress()
    (real, *shuffled), (statistic, *null) = zip(*results, strict=True)
    spread = max(np.std(null, ddof=1) * np.sqrt(1 + 1 / shuffles), 1e-12)
    p_value = float(special.stdtr(shuffles - 1, (np.mean(null) - statistic) / spread))
    mean = float(np.mean(shuffled))
    return PriorValidation(real, mean, max(shuffled), p_value, int(seen.sum()), shuffles)
