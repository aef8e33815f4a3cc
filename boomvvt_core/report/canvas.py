"""The colours and the type of a report's pictures."""

from PIL import Image, ImageDraw, ImageFont

PAPER = (255, 255, 255)
INK = (30, 30, 34)
FAINT = (105, 105, 112)
RULE = (205, 205, 210)
CURVE = (60, 110, 190)
ALARM = (205, 45, 35)
ALARM_TINT = (253, 226, 222)
WIDTH = 1280


class Canvas(ImageDraw.ImageDraw):
    def __init__(self, width: int, height: int) -> None:
        self.picture = Image.new("RGB", (width, height), PAPER)
        super().__init__(self.picture)

    def write(
        self,
        place: tuple[float, float],
        words: str,
        colour: tuple[int, int, int] = INK,
        anchor: str = "lm",
        size: int = 15,
    ) -> None:
        """Pillow's own font has little beyond ASCII."""
        self.text(place, words, colour, ImageFont.load_default(size), anchor)
