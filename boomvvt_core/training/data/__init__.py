"""Building training sets: from clips and photos to cached examples."""
