"""BooM-VVT: video virtual try-on."""
