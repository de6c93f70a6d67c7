"""The perturbations stage."""
