"""For maintainers. Not published."""
