"""The `datasets` section."""

from nca_core.config.base import Section


class Dataset(Section):
    pass
