"""What the models that are built on Wan share."""
