from enum import StrEnum


class Category(StrEnum):
    UPPER = "upper"
    LOWER = "lower"
    FULL = "full"
    OUTER = "outer"

    @property
    def has_sleeves(self) -> bool:
        return self is not Category.LOWER
