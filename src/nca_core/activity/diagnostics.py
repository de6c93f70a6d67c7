"""The table that says, for every regulator of the input, what became of it and why."""

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned
from nca_core.activity.explanations import look_alike_groups
from nca_core.arrays import Bools
from nca_core.errors import examples
from nca_core.network.check import confounding_notes
from nca_core.network.criteria import check_criteria
from nca_core.solvers.identifiability import Verdict, identify, separable
from nca_core.solvers.methods import Method
from nca_core.solvers.solution import Solution

FEW_TARGETS = 5
INFLATED = 3


def regulator_table(aligned: Aligned, solution: Solution, method: Method) -> pd.DataFrame:
    modelled = aligned.modelled
    pattern = modelled.pattern
    identifiable, why_not = _identifiability(aligned, solution, method)
    signed = pattern.regulator_sums(np.abs(pattern.sign)) > 0
    oriented = pattern.sign_votes(solution.strengths) > 0
    agreement = np.full(len(signed), np.nan) if solution.agreement is None else solution.agreement
    subnetwork = np.ones(pattern.n_regulators, np.int64)
    for number, part in reversed(list(enumerate(solution.parts or [], 1))):
        subnetwork[part] = number
    if solution.held_by_prior:
        alike = "not determined: its targets and signs are a combination of other regulators'"
        why_not = np.where(separable(pattern), why_not, alike).tolist()
    remarks = [
        why_not,
        np.where(signed, "", "not oriented: no edge has a known sign"),
        np.where(signed & ~oriented, "not oriented: its strengths do not follow its signs", ""),
        np.where(pattern.n_targets < FEW_TARGETS, f"few targets (under {FEW_TARGETS})", ""),
        np.where(inflated(aligned, solution, method), "inflated: others cancel most of it", ""),
        np.where(np.broadcast_to(solution.steady, len(signed)), "", "the starts disagree on it"),
    ]
    table = pd.DataFrame(
        {
            "n_targets": pattern.n_targets,
            "subnetwork": pd.array(subnetwork, "Int64"),
            "identifiable": identifiable,
            "determined": solution.determined,
            "oriented": oriented,
            "fitted": True,
            "agreement": agreement,
            "group": look_alike_groups(modelled, solution.strengths),
            "note": ["; ".join(filter(None, row)) for row in zip(*remarks, strict=True)],
        },
        index=modelled.regulators,
    )
    absent = {
        "n_targets": 0,
        "identifiable": False,
        "determined": False,
        "oriented": False,
        "fitted": False,
        "group": "",
    }
    everyone = aligned.prior.regulators.rename("regulator")
    whole = pd.DataFrame(
        {name: table[name].reindex(everyone, fill_value=absent.get(name)) for name in table}
    )
    whole["note"] = whole["note"].where(aligned.fitted, "not fitted: " + aligned.why_unfitted)
    whole["n_targets"] = aligned.n_measured_targets
    return whole


def determined(aligned: Aligned, solution: Solution, method: Method) -> Bools:
    """The regulators whose activities in a classical fit are a result, and not an accident."""
    if solution.held_by_prior:
        unique = separable(aligned.modelled.pattern)
    else:
        unique = _identifiability(aligned, solution, method)[0]
    return unique & solution.steady & ~inflated(aligned, solution, method)


def doubts(aligned: Aligned, solution: Solution, method: Method) -> list[str]:
    """Warnings about the regulators that are not determined."""
    names, warnings = aligned.modelled.regulators, []
    if not np.all(solution.determined):
        lost = names[~solution.determined]
        warnings.append(
            f"The data does not determine {len(lost)} of the {len(names)} fitted regulators, so "
            f"they get no score or rank, and their activities are no result: {examples(lost)}. "
            "The table of regulators gives each reason."
        )
    if len(swollen := names[inflated(aligned, solution, method)]):
        warnings.append(
            f"The activities of {examples(swollen)} are inflated and largely cancel each other. "
            "The methods anchored and isnca, with their default options, prevent that."
        )
    return warnings


def inflated(aligned: Aligned, solution: Solution, method: Method) -> Bools:
    """The regulators whose own term in A P is far larger than their targets' expression."""
    pattern = aligned.modelled.pattern
    if not method.free_strengths:
        return np.zeros(pattern.n_regulators, bool)
    available = pattern.regulator_sums(np.nansum(aligned.values**2, axis=1)[pattern.gene])
    own = pattern.regulator_sums(solution.strengths**2) * (solution.activities**2).sum(axis=1)
    return own > INFLATED**2 * available


def _identifiability(
    aligned: Aligned, solution: Solution, method: Method
) -> tuple[np.ndarray, list[str]]:
    """A classical fit counts only as many samples as its activities have independent ones."""
    pattern, n_samples = aligned.modelled.pattern, len(aligned.samples)
    held = solution.held_by_prior or not method.free_strengths
    samples = f"{n_samples} sample{'s' if n_samples > 1 else ''}"
    if not held and (rank := _activity_rank(solution)) < min(solution.activities.shape):
        n_samples, samples = rank, f"activities of rank {rank}"
    criteria = check_criteria(pattern, n_samples)
    verdicts = identify(pattern, n_samples, criteria.confounded)
    general = {
        Verdict.DETERMINED: "",
        Verdict.UNDETERMINED: f"not determined by {samples}",
        Verdict.NOT_SHOWN: f"not shown to be determined by {samples}",
    }
    lead = "identified only through the prior's strengths: " if held else "not identifiable: "
    specific = confounding_notes(aligned.modelled, criteria)
    reasons = [cause or general[verdict] for cause, verdict in zip(specific, verdicts, strict=True)]
    return verdicts == Verdict.DETERMINED, [reason and lead + reason for reason in reasons]


def _activity_rank(solution: Solution) -> int:
    lengths = np.linalg.norm(solution.activities, axis=1, keepdims=True)
    return int(np.linalg.matrix_rank(solution.activities / np.maximum(lengths, 1e-300), rtol=1e-7))
