"""A drawing of what each workflow does, for ComfyUI's template gallery. No model made it, and it says so."""

from PIL import Image, ImageDraw

from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, SHORTS, VEST, Scene

SIDE = 512


def thumbnail(name: str) -> Image.Image:
    scene, worn = Scene((480, 720), turn=0.5), [SHORTS, VEST]
    dressed = [*worn, COAT if "Guided" in name else LONG_SKIRT]
    stills = "Keyframes" in name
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
