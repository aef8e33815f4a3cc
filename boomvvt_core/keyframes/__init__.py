"""Choosing keyframes, and the sheet that they are dressed on."""
