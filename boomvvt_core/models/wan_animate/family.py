from ..family import Family, StandIn
from .backbone import LoadedWanAnimate, TinyWanAnimate, WanAnimate
from .spec import CLIP_VISION, WAN

FAMILY = Family(
    spec=WAN,
    presets={"default": WanAnimate, "tiny": TinyWanAnimate},
    plugged=LoadedWanAnimate.of,
    stand_ins={
        WAN.model_file: StandIn("video model", "wan_animate.networks:tiny_video_model"),
        WAN.text_encoder_file: StandIn("video text encoder", "wan_base.networks:tiny_video_text_encoder"),
        WAN.vae_file: StandIn("vae", "tiny.vae:tiny_vae"),
        CLIP_VISION: StandIn("clip vision", "wan_animate.networks:small_clip_vision"),
    },
)
