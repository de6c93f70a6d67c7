"""The `sources` section: local files that replace downloads."""

from nca_core.config.base import File

LocalSources = dict[str, File]
