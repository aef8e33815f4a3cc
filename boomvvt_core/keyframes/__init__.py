"""Choosing keyframes, framing them for the image model, and putting them back."""
