"""Lists of numbers, as users type them."""

import re

from .errors import Refusal


def parse_numbers(text: str, what: str = "frames") -> list[int]:
    try:
        return [int(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise Refusal(f"'{text}' is not a list of {what}. Write their numbers, as in: 12, 140") from None


def parse_seeds(text: str, what: str) -> dict[int, int]:
    """`3:7, 5:2` gives 3 the seed 7 and 5 the seed 2."""
    pair = r"(\d{1,9})\s*:\s*(\d{1,20})"
    if not re.fullmatch(rf"[\s,]*({pair}([\s,]+|$))*", text):
        raise Refusal(f"'{text}' is not a list of {what}s with seeds. Write each as {what}:seed, as in: 3:7, 5:2")
    return {int(number): int(seed) for number, seed in re.findall(pair, text)}
