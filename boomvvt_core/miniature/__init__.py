"""A drawn world small enough for a CPU."""
