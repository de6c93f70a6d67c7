"""The default method: strengths anchored to the prior, with the shrinkage set by the data."""
