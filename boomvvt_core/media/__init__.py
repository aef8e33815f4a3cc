"""Clips and photos in and out."""
