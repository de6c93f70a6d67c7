"""The `priors` section."""

from nca_core.config.base import Section


class PriorSource(Section):
    pass
