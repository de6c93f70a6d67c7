"""The `studies.solvers` section."""

from nca_core.config.base import Section


class SolverStudy(Section):
    pass
