"""TryOnPipeline, in try_on.py, and a module for each of its stages."""
