"""Qwen-Image-Edit-2511 as an ImageEditor."""
