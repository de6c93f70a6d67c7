"""The `studies.isnca_paper` section."""

from nca_core.config.base import Section


class IsncaPaper(Section):
    pass
