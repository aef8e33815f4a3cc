"""The product: finding the garment in its photo, and checking a picture of it worn against that photo."""
