"""Wan 2.2 Animate as a VideoBackbone."""
