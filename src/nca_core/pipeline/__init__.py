"""What the Snakemake workflow needs from the library, besides the science."""

from nca_core.io.catalogue import BUNDLE

__all__ = ["BUNDLE"]
