from ..family import Family, StandIn
from .editor import LoadedQwenEdit, QwenEdit, TinyQwenEdit
from .spec import QWEN

FAMILY = Family(
    spec=QWEN,
    presets={"default": QwenEdit, "tiny": TinyQwenEdit},
    plugged=LoadedQwenEdit.of,
    stand_ins={
        QWEN.model_file: StandIn("image model", "qwen_edit.networks:tiny_image_model"),
        QWEN.text_encoder_file: StandIn("image text encoder", "qwen_edit.networks:tiny_image_text_encoder"),
        QWEN.vae_file: StandIn("vae", "tiny.vae:tiny_vae"),
    },
)
