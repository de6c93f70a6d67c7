"""Ranking of links by inductive matrix completion and its baselines."""
