"""Bernini-R as a VideoBackbone."""
