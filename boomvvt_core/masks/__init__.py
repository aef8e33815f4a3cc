"""Where the old garment is, where the new one will be, and pasting it there."""
