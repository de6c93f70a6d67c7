"""The NCA family on arrays: expression and a pattern in, strengths and activities out."""
