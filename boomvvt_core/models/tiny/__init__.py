"""The weights of `--models tiny`, and the VAE that its two models share."""
