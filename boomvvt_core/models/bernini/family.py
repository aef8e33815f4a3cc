from ..family import Family, StandIn
from .backbone import Bernini, LightBernini, LoadedBernini, TinyBernini
from .spec import BERNINI, LOW_NOISE, SMALL

FAMILY = Family(
    spec=BERNINI,
    presets={"default": Bernini, "light": LightBernini, "tiny": TinyBernini},
    plugged=LoadedBernini.of,
    stand_ins={
        BERNINI.model_file: StandIn("random Bernini", "bernini.networks:tiny_bernini"),
        SMALL.model_file: StandIn("random Bernini", "bernini.networks:tiny_bernini"),
        LOW_NOISE.model_file: StandIn("random Bernini, low noise", "bernini.networks:tiny_low_noise_expert"),
    },
    specimens="bernini.specimens:specimens",
)
