"""Moved to nca_core.report.outputs."""

from nca_core.report.outputs import Output

__all__ = ["Output"]
