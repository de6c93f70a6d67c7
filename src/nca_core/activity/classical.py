"""Running a classical method or ISNCA on labelled data: its conditions, and names to numbers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nca_core.activity.alignment import Aligned
from nca_core.activity.orientation import standardise
from nca_core.arrays import Ints
from nca_core.errors import InputError, examples
from nca_core.names import match_key, name_order
from nca_core.network.check import check_prior
from nca_core.network.criteria import check_criteria
from nca_core.network.prior import Prior
from nca_core.solvers.methods import METHODS
from nca_core.solvers.options import GncaOptions, IsncaOptions, interval, is_divided
from nca_core.solvers.parts import Division, leaves
from nca_core.solvers.solution import Progress, Solution
from nca_core.solvers.threads import one_blas_thread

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
    pattern, n_samples = aligned.modelled.pattern, len(aligned.samples)
    order = name_order(aligned.samples)
    if isinstance(options, IsncaOptions):
        inner = dict(options.inner_options)
        if "fixed_zeros" in inner:
            inner["fixed_zeros"] = _number_zeros(aligned, order, inner["fixed_zeros"])
        options = replace(options, inner_options=inner, parts=_number_parts(aligned, options))
    else:
        _require_compliant(aligned.modelled, n_samples, method, "", WAYS_OUT)
    if isinstance(options, GncaOptions):
        options = replace(options, fixed_zeros=_number_zeros(aligned, order, options.fixed_zeros))
    with one_blas_thread():
        solver = METHODS[method].solver
        solution: Solution = solver.solve(aligned.values[:, order], pattern, options, progress)
    solution.activities = np.ascontiguousarray(solution.activities[:, np.argsort(order)])
    solution.outliers = np.sort(order[solution.outliers])
    standardise(solution, pattern, *bounds_of(options))
    solution.activity_bounds = interval(bounds_of(options)[1])
    return solution


def bounds_of(options: Any) -> tuple[Any, Any]:
    """The bounds on strengths and on activities, each None if there are none."""
    given = options.inner_options if isinstance(options, IsncaOptions) else vars(options)
    return given.get("strength_bounds"), given.get("activity_bounds")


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


def _number_regulators(aligned: Aligned, names: Any, purpose: str) -> Ints:
    """The numbers among the modelled regulators; -1 for one that is not modelled."""
    number = np.where(aligned.fitted, np.cumsum(aligned.fitted) - 1, -1)
    return number[aligned.prior.locate(list(names), purpose)]


def _number_zeros(aligned: Aligned, order: Ints, pairs: Any) -> list[tuple[int, int]]:
    regulators = _number_regulators(aligned, [name for name, _ in pairs], "fixed_zeros")
    names = aligned.samples[order]
    column = {key: place for place, key in enumerate(match_key(names))} | {
        str(name): place for place, name in enumerate(names)
    }
    wanted = [str(name) if str(name) in column else match_key([name])[0] for _, name in pairs]
    if absent := [name for name in wanted if name not in column]:
        raise InputError(f"fixed_zeros names samples that are not there: {examples(absent)}.")
    return [(r, column[name]) for r, name in zip(regulators, wanted, strict=True) if r >= 0]


def _number_parts(aligned: Aligned, options: IsncaOptions) -> Any:
    if options.parts is None:
        return None
    division = _number_division(aligned, options, options.parts, "")
    left_out = aligned.modelled.regulators.delete([r for part in leaves(division) for r in part])
    if len(left_out):
        raise InputError(f"These regulators are in none of the parts: {examples(left_out)}.")
    return division


def _number_division(aligned: Aligned, options: IsncaOptions, parts: Any, parent: str) -> Division:
    """Without the parts that hold no modelled regulator. Part 2.1 is the first within part 2."""
    division: Division = []
    for count, part in enumerate(parts, 1):
        if is_divided(part):
            division.append(_number_division(aligned, options, part, f"{parent}{count}."))
            continue
        numbers = _number_regulators(aligned, part, "parts")
        division.append(regulators := np.unique(numbers[numbers >= 0]))
        if len(regulators) and not options.recursive:
            advice = (
                "Divide that part further, set `recursive` to have it divided, or leave `parts` "
                "out for an automatic division."
            )
            own, where = aligned.modelled.select(regulators), f" of part {parent}{count}"
            _require_compliant(own, len(aligned.samples), options.inner, where, advice)
    return [member for member in division if len(member)]
