"""The prior network, the NCA criteria, pruning and division."""
