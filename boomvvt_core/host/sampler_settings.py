"""How ComfyUI's sampler is run. Imports nothing of ComfyUI, so that a dry run can print the steps."""

from dataclasses import dataclass

BLACK_CAUSES = (
    "The usual causes are Sage attention and fp16: start ComfyUI without --use-sage-attention, --force-fp16, "
    "--fp16-unet or --fast."
)


@dataclass(frozen=True)
class SamplerSettings:
    steps: int
    cfg: float
    sampler: str
    shift: float = 0  # 0 leaves the model's own
    timestep_scale: int = 1  # the timestep that the network is given for pure noise
    scheduler: str = "simple"
    cfg_norm: bool = False  # as core's CFGNorm node

    @property
    def passes(self) -> int:
        """Of the network. Guidance takes a second one, for the negative prompt."""
        return self.steps if self.cfg == 1 else 2 * self.steps
