"""The try-on LoRA's examples (the paper's 3.2.2): a pseudo pair and the photo of the real garment, to the real pair."""

from collections.abc import Iterator

from ...errors import UserError
from ...garment import Garment
from ...media.photo import read_photo
from ...models.example import Example
from ...models.instruction import PROMPT, instruction
from ...models.qwen_edit.components import QwenComponents
from ...models.qwen_edit.spec import image_settings
from ...models.sheet import garment_sheet
from .pairs import Portrait, sheet_of
from .records import PseudoPair


def try_on_examples(record: PseudoPair, models: QwenComponents, area: int) -> Iterator[Example]:
    """Each kind of sheet that dressing makes: one garment view, two, and a keyframe beside the primary."""
    pair = record.pair
    if pair.garment is None:
        raise UserError("It has no photo of the garment, which only the try-on LoRA needs.")
    real = [Portrait.read(photo) for photo in pair.photos]
    pseudo = [portrait.edited(image) for portrait, image in zip(real, record.images, strict=True)]
    garments = [Garment(read_photo(pair.garment))]
    if pair.garment_back:
        garments.append(Garment(garments[0].front, read_photo(pair.garment_back)))

    def example(garment: Garment, panels: int) -> Example:
        pictures = [sheet_of(pseudo[:panels], record.reach, area), garment_sheet(garment.photos, area)]
        pictures += [sheet_of(real[1:], record.reach, area)] if panels == 1 else []
        text = instruction(PROMPT, garment, pair.category, panels, with_primary=panels == 1)
        ((states, values),), _ = models.condition(pictures, text, image_settings(0, distilled=True))
        target = models.encode(sheet_of(real[:panels], record.reach, area))
        return Example.of_image(values["reference_latents"], target, states)

    yield from (example(garment, 2) for garment in garments)
    yield example(garments[0], 1)
