"""One ComfyUI graph that tries a garment on one unseen take in every variant that the proof compares."""

from dataclasses import dataclass, field
from typing import Any

from ..models.instruction import PROMPT
from ..pose.keypoints import Entries
from .server import Json
from .workflows import LOADER

Link = list[Any]


@dataclass(frozen=True)
class Variant:
    loras: str | None = "stage-3"  # the run that they come from; None for the guided route
    strength: float = 1
    picks: str = "views"  # views, paper or pose
    keyframes: str = "tried on"  # tried on, true or swapped
    sparse: bool = False


VARIANTS = {
    "full": Variant(),
    "true keyframes": Variant(keyframes="true"),
    "other photo": Variant(keyframes="swapped"),
    "Algorithm 1": Variant(picks="paper"),
    "without GSKS": Variant(picks="pose"),
    "without Frame-Shared RoPE": Variant("sequential-3"),
    "without stage 1": Variant("no-stage-1-3"),
    "without stage 2": Variant("no-stage-2-3"),
    "without video LoRAs": Variant(strength=0),
    "guided route": Variant(None),
    "sparse": Variant(sparse=True),
    "guided route, sparse": Variant(None, sparse=True),
}
STILLS = {"keyframes": 1.0, "keyframes without the try-on LoRA": 0.0}  # and that LoRA's strength


@dataclass
class Graph:
    """A node that is added twice is the same node, so the variants share what they can."""

    nodes: Json = field(default_factory=dict)

    def add(self, kind: str, **inputs: Any) -> Link:
        node = {"class_type": kind, "inputs": inputs}
        number = next((number for number, known in self.nodes.items() if known == node), str(len(self.nodes)))
        self.nodes[number] = node
        return [number, 0]


def build(
    name: str, poses: Entries, keyframes: list[int], by_pose: list[int], variants: list[str]
) -> tuple[Json, Json]:
    """The graph, and the node that saves each result. `keyframes` are those that `views` picks."""
    graph = Graph()
    add = graph.add

    def part(which: str) -> Link:
        return add(LOADER, part=which)

    # No mask: the region is the skeleton's outline, which only places the crop and the matte.
    clip = {"video": add("LoadVideo", file=f"{name}.mp4"), "poses": {"__value__": poses}, "category": "upper"}
    region = add("BoomVVTGarmentRegion", **clip, sam="none", stride=12)

    def dressed(variant: Variant, strength: float = 1) -> Link:
        frames = " ".join(map(str, by_pose)) if variant.picks == "pose" else ""
        choice = {"method": "paper" if variant.picks == "paper" else "views", "count": 2, "frames": frames}
        picked = add("BoomVVTKeyframes", **clip, region=region, **choice, area_weight=0.2, window=65)
        if variant.keyframes == "true":
            for frame in keyframes:
                still = add("LoadImage", image=f"{name}-{frame}.png")
                picked = add("BoomVVTReplaceKeyframe", keyframes=picked, image=still, frame=frame)
            return picked
        photo = add("LoadImage", image=f"{name}-other.png" if variant.keyframes == "swapped" else f"{name}.png")
        return add(
            "BoomVVTKeyframeTryOn",
            model=add(
                "BoomVVTTryOnLoraLoader",
                model=part("image model"),
                lora="miniature-lora.safetensors",
                strength=strength,
            ),
            clip=part("image text encoder"),
            vae=part("vae"),
            keyframes=picked,
            garment=add("BoomVVTGarment", front=photo, description=""),
            **{"prompt": PROMPT, "seed": 0, "steps": 0, "distillation_merged": True, "sheets": "always"},
        )

    def video(variant: Variant) -> Link:
        model = part("video model")
        if variant.loras:
            files = {role: f"{variant.loras}-{role}.safetensors" for role in ("appearance", "location")}
            strengths = {f"{role}_strength": variant.strength for role in files}
            model = add("BoomVVTVideoLoraLoader", model=model, **files, **strengths, layout="auto")
        return add(
            "BoomVVTVideoSampler",
            model=model,
            clip=part("video text encoder"),
            vae=part("vae"),
            clip_vision=part("clip vision"),
            keyframes=dressed(variant),
            **{"route": "auto", "seed": 0, "steps": 0, "megapixels": 0.52, "crop": True, "sam": "none"},
            **{"clothes_only": False, "distillation_merged": True, "sparse": variant.sparse},
        )

    saved = {
        variant: add(
            "SaveVideo",
            video=video(VARIANTS[variant]),
            filename_prefix=f"{name}/{variant}",
            format="auto",
            codec="auto",
        )[0]
        for variant in variants
    }
    for variant, strength in STILLS.items():
        saved[variant] = add(
            "SaveImage", images=[dressed(Variant(), strength)[0], 1], filename_prefix=f"{name}/{variant}"
        )[0]
    return graph.nodes, saved
