"""Simulators and experiments. Each study returns tidy tables."""
