"""The diffusion models: two interfaces, and a folder for each family."""
