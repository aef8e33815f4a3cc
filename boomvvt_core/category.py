from enum import StrEnum


class Category(StrEnum):
    UPPER = "upper"
    LOWER = "lower"
    FULL = "full"
    OUTER = "outer"
