"""The `studies` section. A study runs when its key is present."""

from typing import Any

from pydantic import field_validator

from nca_core.config.paper import IsncaPaper
from nca_core.config.perturbations import PerturbationStudy
from nca_core.config.solver_study import SolverStudy
from nca_core.options import Section


class Studies(Section):
    solvers: SolverStudy | None = None
    isnca_paper: IsncaPaper | None = None
    perturbations: PerturbationStudy | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _bare_key_takes_defaults(cls, given: Any) -> Any:
        return {} if given is None else given
