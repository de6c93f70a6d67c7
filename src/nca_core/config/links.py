"""The `links` section."""

from nca_core.config.base import Section


class LinkSet(Section):
    pass
