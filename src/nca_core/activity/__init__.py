"""The labelled fit: alignment, orientation, diagnostics and uncertainty."""
