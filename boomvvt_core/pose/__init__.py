"""Keypoints: finding, following, mending and drawing them."""
