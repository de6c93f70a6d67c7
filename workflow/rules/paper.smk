"""The paper stage."""
