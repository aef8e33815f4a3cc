"""A drawing of what each workflow does, for ComfyUI's template gallery. No model made it, and it says so."""

from dataclasses import replace

from PIL import Image, ImageDraw

from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, SHORTS, VEST, Piece, Scene

SIDE = 512
DRESS = Piece((60, 140, 110), 0, 2.1, flare=0.6)
TEE = Piece((235, 170, 30), 0, 1.1, sleeve=2)
OUTFITS = {
    "Mask-free": [LONG_SKIRT],
    "Keyframes": [LONG_SKIRT],
    "Cross-category": [DRESS],
    "Layered": [TEE, replace(COAT, sleeve=1)],
}


def thumbnail(name: str) -> Image.Image:
    scene = Scene((480, 720), turn=0.5)
    worn = [SHORTS, VEST]
    dressed = [*worn, *OUTFITS.get(name.split()[0], [COAT])]
    stills = name.startswith(("Keyframes", "Front"))
    panels = {"front": (0, dressed), "back": (16, dressed)} if stills else {"before": (2, worn), "after": (2, dressed)}
    image = Image.new("RGB", (SIDE, SIDE), (32, 36, 44))
    draw = ImageDraw.Draw(image)
    for column, (label, (frame, outfit)) in enumerate(panels.items()):
        left = 12 + 248 * column
        image.paste(Image.fromarray(scene.picture(frame, outfit)).reduce(2), (left, 76))
        draw.text((left + 120, 458), label, anchor="mm", font_size=24)
    draw.text((SIDE / 2, 40), name, anchor="mm", font_size=27)
    draw.text((SIDE / 2, 494), "illustration", (150, 155, 165), anchor="mm", font_size=16)
    return image
