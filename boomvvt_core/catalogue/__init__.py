"""Many garments on one clip."""
