"""The `studies.perturbations` section."""

from nca_core.config.base import Section


class PerturbationStudy(Section):
    pass
