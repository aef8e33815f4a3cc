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
    shift: float
    timestep_scale: int  # the timestep that the network is given for pure noise
    scheduler: str = "simple"
    cfg_norm: bool = False  # as core's CFGNorm node
