"""The solver_study stage."""
