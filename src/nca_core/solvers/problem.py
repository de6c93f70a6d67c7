"""The name under which the anchored method takes `observe`."""

from nca_core.solvers.objective import observe as make_problem

__all__ = ["make_problem"]
