"""Training the three LoRAs from cached examples."""
