"""Running a classical method or ISNCA on labelled data: its conditions, and names to numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nca_core.activity.alignment import Aligned
from nca_core.activity.diagnostics import determined
from nca_core.arrays import Floats, Ints
from nca_core.errors import InputError, examples
from nca_core.names import match_key, name_order
from nca_core.network.check import check_prior
from nca_core.network.criteria import Division, check_criteria, leaves
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior
from nca_core.solvers.methods import METHODS
from nca_core.solvers.options import Interval, IsncaOptions, is_divided
from nca_core.solvers.solution import Progress, Solution
from nca_core.threads import one_blas_thread

WAYS_OUT = (
    "The methods 'anchored' and 'isnca' fit any network and keep every regulator. To discard "
    "regulators as classical NCA does, pass prune=True (--prune, or `prune: true` in the config)."
)


def solve_aligned(aligned: Aligned, method: str, options: Any, progress: Progress) -> Solution:
    """Run any method. Free strengths need the criteria checked, and their scale and sign fixed."""
    if METHODS[method].free_strengths:
        return solve_classical(aligned, method, options, progress)
    return METHODS[method].solver.solve(aligned.values, aligned.modelled.pattern, options, progress)


def solve_classical(aligned: Aligned, method: str, options: Any, progress: Progress) -> Solution:
    """Solve with the samples in the order of their names, so that no other order can matter."""
    pattern, order = aligned.modelled.pattern, name_order(aligned.samples)
    if METHODS[method].family != "general":
        _require_compliant(aligned.modelled, len(order), method, "", WAYS_OUT)
    options = options.numbered(_Numbering(aligned, aligned.samples[order]))
    with one_blas_thread():
        values = aligned.values[:, order]
        solution: Solution = METHODS[method].solver.solve(values, pattern, options, progress)
        strength_bounds, solution.activity_bounds = options.bounds()
        _standardise(solution, pattern, strength_bounds)
        # The last step is the model's own, so that applying it to this data changes nothing.
        activities = solution.projection().activities(pattern, values, options.zeros())
        solution.activities = np.ascontiguousarray(activities[:, np.argsort(order)])
        solution.outliers = np.sort(order[solution.outliers])
        solution.determined = determined(aligned, solution, METHODS[method])
    return solution


def _standardise(solution: Solution, pattern: Pattern, strength_bounds: Interval) -> None:
    """Scale strengths to unit root mean square and turn them to the prior's signs, in place.

    A regulator without signs is turned to activate on the whole. One that the change would carry
    outside its bounds is only scaled or, failing that, left as it is.
    """
    strengths, activities = solution.strengths, solution.activities
    size = pattern.root_mean_squares(strengths)
    size[size == 0] = 1.0
    factor = np.ones_like(size)
    for wanted in (size, size * pattern.orientation(strengths)):
        stray = _outside(strengths / wanted[pattern.regulator], *strength_bounds)
        allowed = pattern.regulator_sums(stray) == 0
        allowed &= ~_outside(activities * wanted[:, None], *solution.activity_bounds).any(axis=1)
        factor[allowed] = wanted[allowed]
    solution.strengths = strengths / factor[pattern.regulator]
    solution.activities = activities * factor[:, None]


def _outside(values: Floats, low: float, high: float) -> Floats:
    return ((values < low) | (values > high)).astype(float)


def without_activity_constraints(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options for centred expression, whose activities have lost their zero."""
    kept = {k: v for k, v in options.items() if k not in ("activity_bounds", "fixed_zeros")}
    if inner := kept.get("inner_options"):
        kept["inner_options"] = without_activity_constraints(inner)
    return kept


def _require_compliant(prior: Prior, n_samples: int, method: str, where: str, advice: str) -> None:
    subspace = METHODS[method].family == "subspace"
    if not check_criteria(prior.pattern, n_samples, subspace).compliant:
        raise InputError(
            f"The method {method!r} cannot fit the {len(prior.regulators)} regulators{where} to "
            f"{n_samples} samples, given their measured targets. "
            f"{check_prior(prior, n_samples, subspace)}\n{advice}"
        )


@dataclass(frozen=True)
class _Numbering:
    """`samples` are in the order in which the solver gets them."""

    aligned: Aligned
    samples: pd.Index

    def zeros(self, pairs: Any) -> list[tuple[int, int]]:
        regulators = self._regulators([name for name, _ in pairs], "fixed_zeros")
        column = {key: place for place, key in enumerate(match_key(self.samples))} | {
            str(name): place for place, name in enumerate(self.samples)
        }
        wanted = [str(name) if str(name) in column else match_key([name])[0] for _, name in pairs]
        if absent := [name for name in wanted if name not in column]:
            raise InputError(f"fixed_zeros names samples that are not there: {examples(absent)}.")
        return [(r, column[name]) for r, name in zip(regulators, wanted, strict=True) if r >= 0]

    def parts(self, options: IsncaOptions) -> "Division | None":
        if options.parts is None:
            return None
        division = self._division(options, options.parts, "")
        placed = [r for part in leaves(division) for r in part]
        if len(left_out := self.aligned.modelled.regulators.delete(placed)):
            raise InputError(f"These regulators are in none of the parts: {examples(left_out)}.")
        return division

    def _division(self, options: IsncaOptions, parts: Any, parent: str) -> Division:
        """Without the parts that hold no modelled regulator. Part 2.1 is the first in part 2."""
        division: Division = []
        for count, part in enumerate(parts, 1):
            if is_divided(part):
                division.append(self._division(options, part, f"{parent}{count}."))
                continue
            numbers = self._regulators(part, "parts")
            division.append(regulators := np.unique(numbers[numbers >= 0]))
            if len(regulators) and not options.recursive:
                advice = (
                    "Divide that part further, set `recursive` to have it divided, or leave "
                    "`parts` out for an automatic division."
                )
                own, where = self.aligned.modelled.select(regulators), f" of part {parent}{count}"
                _require_compliant(own, len(self.samples), options.inner, where, advice)
        return [member for member in division if len(member)]

    def _regulators(self, names: Any, purpose: str) -> Ints:
        """The numbers among the modelled regulators; -1 for one that is not modelled."""
        number = np.where(self.aligned.fitted, np.cumsum(self.aligned.fitted) - 1, -1)
        return number[self.aligned.prior.locate(list(names), purpose)]
