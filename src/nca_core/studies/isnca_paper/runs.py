"""One fit as one row of a table: by the paper's algorithm, or by a method on the whole network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nca_core.arrays import Floats, Ints
from nca_core.network.pattern import Pattern
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.options import FULL_ROUNDS, IsncaOptions
from nca_core.solvers.simultaneous import Linked
from nca_core.studies.isnca_paper.tables import DELTA

Row = dict[str, Any]

EPSILON, MOST_ROUNDS = 1e-5, 100
"""The paper's stopping rule, on the absolute error."""
INNER_SWEEPS = 100
"""The most sweeps of one descent of the inner method, in the rounds that run it in full."""
AS_PUBLISHED = {"gnca_r": {"held_out": False}, "isnca": {"regularise": False}}
"""The options that leave out what our defaults add to each method."""


@dataclass(frozen=True, eq=False)
class Case:
    """Expression, a network and its two parts. Errors are reported in units of `scale`."""

    values: Floats
    pattern: Pattern
    parts: list[Ints]
    scale: float = 1.0
    full_rounds: int = FULL_ROUNDS


def run_published(
    case: Case,
    inner: str,
    delta: Sequence[float] = DELTA,
    rounds: int = MOST_ROUNDS,
    after: Linked | None = None,
) -> tuple[Row, Linked]:
    """The paper's algorithm. `error` is the last round's; round 1 fits the parts independently.

    `after` is a run whose rounds this one would only repeat.
    """
    options = IsncaOptions(
        inner=inner, delta=list(delta), max_iter=rounds, tol=EPSILON, full_rounds=case.full_rounds
    )
    inner_options = resolve_options(
        inner, {"max_iter": INNER_SWEEPS, **AS_PUBLISHED.get(inner, {})}
    )
    if after:
        linked = after.branch(options)
    else:
        linked = Linked(case.values, case.pattern, [*case.parts], options, inner_options)
    solution = linked.solve()
    errors = np.sqrt(solution.history) / case.scale
    row = {
        "error": errors[-1],
        "iterations": len(errors),
        "converged": solution.converged,
        "diverged": solution.diverged,
    }
    padded = np.pad(errors, (0, rounds - len(errors)), constant_values=np.nan)
    return row | {f"round_{count}": error for count, error in enumerate(padded, 1)}, linked


def run_method(case: Case, method: str, **given: Any) -> Row:
    """A method without penalties of our own, on the whole network."""
    solver, options = METHODS[method].solver, resolve_options(method, AS_PUBLISHED[method] | given)
    solution = solver.solve(case.values, case.pattern, options)
    fitted = case.pattern.matrix(solution.strengths) @ solution.activities
    return {
        "error": np.sqrt(np.nansum((case.values - fitted) ** 2)) / case.scale,
        "iterations": len(solution.history),
        "converged": solution.converged,
        "diverged": solution.diverged,
    }


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's |r|, as the sign of an activity is arbitrary. A flat profile gives 0."""
    one, other = one - one.mean(), other - other.mean()
    return float(abs(one @ other) / max(np.sqrt((one @ one) * (other @ other)), 1e-300))
