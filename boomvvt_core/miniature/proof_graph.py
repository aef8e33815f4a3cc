"""One ComfyUI graph that tries a garment on one unseen take in every way that the proof compares."""

from dataclasses import dataclass, field
from typing import Any

from ..keyframes.garment import PROMPT
from ..pose.keypoints import Entries
from .server import Json
from .workflows import LOADER

Link = list[Any]


@dataclass(frozen=True)
class Way:
    loras: str | None = "stage-3"  # the run that they come from; None for the guided route
    strength: float = 1
    picks: str = "views"  # views, paper or pose
    keyframes: str = "tried on"  # tried on, true or swapped
    sparse: bool = False


WAYS = {
    "full": Way(),
    "true keyframes": Way(keyframes="true"),
    "other photo": Way(keyframes="swapped"),
    "Algorithm 1": Way(picks="paper"),
    "without GSKS": Way(picks="pose"),
    "without Frame-Shared RoPE": Way("sequential-3"),
    "without stage 1": Way("no-stage-1-3"),
    "without stage 2": Way("no-stage-2-3"),
    "without video LoRAs": Way(strength=0),
    "guided route": Way(None),
    "sparse": Way(sparse=True),
    "guided route, sparse": Way(None, sparse=True),
}
STILLS = {"keyframes": 1.0, "keyframes without the try-on LoRA": 0.0}  # and that LoRA's strength


@dataclass
class Graph:
    """A node that is added twice is the same node, so the ways share what they can."""

    nodes: Json = field(default_factory=dict)

    def add(self, kind: str, **inputs: Any) -> Link:
        node = {"class_type": kind, "inputs": inputs}
        number = next((number for number, known in self.nodes.items() if known == node), str(len(self.nodes)))
        self.nodes[number] = node
        return [number, 0]


def build(name: str, poses: Entries, keyframes: list[int], by_pose: list[int], ways: list[str]) -> tuple[Json, Json]:
    """The graph, and the node that saves each result. `keyframes` are those that `views` picks."""
    graph = Graph()
    add = graph.add

    def part(which: str) -> Link:
        return add(LOADER, part=which)

    # No mask: the region is the skeleton's outline, which only places the crop and the matte.
    clip = {"video": add("LoadVideo", file=f"{name}.mp4"), "poses": {"__value__": poses}, "category": "upper"}
    region = add("BoomVVTGarmentRegion", **clip, sam="none", stride=12)

    def dressed(way: Way, strength: float = 1) -> Link:
        frames = " ".join(map(str, by_pose)) * (way.picks == "pose")
        choice = {"method": "paper" if way.picks == "paper" else "views", "count": 2, "frames": frames}
        picked = add("BoomVVTKeyframes", **clip, region=region, **choice, area_weight=0.2, window=65)
        if way.keyframes == "true":
            for frame in keyframes:
                still = add("LoadImage", image=f"{name}-{frame}.png")
                picked = add("BoomVVTReplaceKeyframe", keyframes=picked, image=still, frame=frame)
            return picked
        photo = add("LoadImage", image=f"{name}{'-other' * (way.keyframes == 'swapped')}.png")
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
            **{"prompt": PROMPT, "seed": 0, "steps": 0, "distillation_merged": True},
        )

    def video(way: Way) -> Link:
        model = part("video model")
        if way.loras:
            files = {role: f"{way.loras}-{role}.safetensors" for role in ("appearance", "location")}
            strengths = {f"{role}_strength": way.strength for role in files}
            model = add("BoomVVTVideoLoraLoader", model=model, **files, **strengths, layout="auto")
        return add(
            "BoomVVTVideoSampler",
            model=model,
            clip=part("video text encoder"),
            vae=part("vae"),
            clip_vision=part("clip vision"),
            keyframes=dressed(way),
            **{"route": "auto", "seed": 0, "steps": 0, "megapixels": 0.52, "crop": True, "sam": "none"},
            **{"clothes_only": False, "distillation_merged": True, "sparse": way.sparse},
        )

    saved = {
        way: add("SaveVideo", video=video(WAYS[way]), filename_prefix=f"{name}/{way}", format="auto", codec="auto")[0]
        for way in ways
    }
    for way, strength in STILLS.items():
        saved[way] = add("SaveImage", images=[dressed(Way(), strength)[0], 1], filename_prefix=f"{name}/{way}")[0]
    return graph.nodes, saved
