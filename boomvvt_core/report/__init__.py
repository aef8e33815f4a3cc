"""Checks on one finished result, with no ground truth: which seconds to look at, and which window to redo."""
