"""Many jobs in one run: a folder of garments on one clip, or a job list."""
