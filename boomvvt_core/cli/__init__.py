"""The boomvvt command."""
