"""A drawing of what each workflow does, for ComfyUI's template gallery. No model made it, and it says so."""

from dataclasses import replace

from PIL import Image, ImageDraw

from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, SHORTS, VEST, Piece, Scene

SIDE = 512
DRESS = Piece((60, 140, 110), 0, 2.1, flare=0.6)
TEE = Piece((235, 170, 30), 0, 1.1, sleeve=2)
OUTFITS = {
    "Mask-free": [LONG_SKIRT],
    "Guided": [DRESS],
    "Layered": [TEE, replace(COAT, sleeve=1)],
}


def thumbnail(name: str, purpose: str) -> Image.Image:
    scene = Scene((480, 720), turn=0.5)
    worn = [SHORTS, VEST]
    dressed = [*worn, *OUTFITS.get(name.split()[0], [COAT])]
    image = Image.new("RGB", (SIDE, SIDE), (20, 100, 190) if purpose.startswith("Start") else (32, 36, 44))
    draw = ImageDraw.Draw(image)
    for column, (label, outfit) in enumerate({"before": worn, "after": dressed}.items()):
        left = 12 + 248 * column
        image.paste(Image.fromarray(scene.picture(2, outfit)).reduce(2), (left, 76))
        draw.text((left + 120, 458), label, anchor="mm", font_size=24)
    draw.text((SIDE / 2, 44), purpose, anchor="mm", font_size=29)
    draw.text((SIDE / 2, 494), "illustration", (190, 195, 205), anchor="mm", font_size=16)
    return image
