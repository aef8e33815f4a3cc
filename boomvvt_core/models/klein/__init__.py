"""FLUX.2 klein as an ImageEditor."""
