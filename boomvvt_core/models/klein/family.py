from ..family import Family, StandIn
from .editor import Klein, LoadedKlein, TinyKlein
from .spec import KLEIN

FAMILY = Family(
    spec=KLEIN,
    presets={"default": Klein, "tiny": TinyKlein},
    plugged=LoadedKlein.of,
    stand_ins={
        KLEIN.model_file: StandIn("random klein", "klein.networks:tiny_klein"),
        KLEIN.text_encoder_file: StandIn("random klein text encoder", "klein.networks:tiny_klein_text_encoder"),
        KLEIN.vae_file: StandIn("random klein vae", "klein.networks:tiny_klein_vae"),
    },
    specimens="klein.specimens:specimens",
)
