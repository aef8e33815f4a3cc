"""What is checked, and the figure above which a frame is worth a look."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    limit: float
    unit: str = "delta E"
    remedy: str = ""  # where another seed cannot cure it

    def figure(self, value: float) -> str:
        return f"{value:.{3 if self.limit < 1 else 2}f}"


# docs/report.md has the measurements that these limits rest on.
OUTSIDE = Check("outside", "Change outside the garment", 10, remedy="Lower `grow`, or give a `keep` mask.")
FACE = Check("face", "Change in the face", 5, remedy="Switch on `keep_face`.")
OLD = Check("old", "Old garment left", 0.5, "% of the old garment", "Set `region` to pose, which pastes more.")
HANDS = Check("hands", "Hands or hair changed", 25, "% of the worst", "Set `region` to sam, or mark them in `keep`.")
FLICKER = Check("flicker", "Flicker", 2)
SEAM = Check("seam", "Jump at a seam", 2)
COLOUR = Check("colour", "Colour against the keyframes", 4)
LOOK = Check("look", "Look against the keyframes", 0.2, "cosine distance")
PRODUCT = Check("product", "Unlike the product's photo", 1, "of the limit")  # only where there is a photo
CHECKS = OUTSIDE, FACE, OLD, HANDS, FLICKER, SEAM, COLOUR, LOOK
