"""SAM 2.1, which follows a mask from one frame through those beside it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ..errors import UserError
from ..geometry import Array, Size, resize, size_of
from ..spans import nearest_to
from ..threads import ahead

SIDE = 1024
MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
DEVIATION = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
MASKS_REMEMBERED = 3  # the seed and the last two. Its usual seven cost half as much again
REMEMBERED = 16  # frames that it looks back over
BATCH = 4  # frames that a card encodes at once
Features = dict[str, list[Tensor]]  # of one picture, as the session caches them


class Tracker:
    def __init__(self, path: Path, device: torch.device) -> None:
        from transformers import Sam2VideoConfig, Sam2VideoModel  # not at ComfyUI's start

        self.network = Sam2VideoModel(Sam2VideoConfig())
        try:
            self.network.load_state_dict(load_file(path))
        except (RuntimeError, SafetensorError) as error:
            raise UserError(
                f"{path} is not the whole of facebook/sam2.1-hiera-tiny. Delete it, and run again."
            ) from error
        self.network.num_maskmem = MASKS_REMEMBERED
        self.network.eval()
        self.file = path
        self.to(device)

    def to(self, device: torch.device) -> None:
        self.network.to(device)
        self.device = device
        self.batch = 1 if device.type == "cpu" else BATCH
        self._stream = torch.cuda.Stream(device, priority=-1) if device.type == "cuda" else None

    def follow(self, pictures: Array, seeds: dict[int, Array]) -> Iterator[tuple[int, Array]]:
        """Each picture's number and its mask, in no order. Each is reached from the nearest seed."""
        starts = sorted(seeds)
        spans = nearest_to(starts, range(len(pictures)))
        for start, span in zip(starts, spans, strict=True):
            first = next(self._features([pictures[start]]))
            # The seed's own frame is followed too, which fits a coarse seed to the picture.
            forwards = chain([first], self._features(pictures[start + 1 : span.stop]))
            backwards = self._features(pictures[span.start : start][::-1])
            paths = (range(start, span.stop), forwards), (range(start - 1, span.start - 1, -1), backwards)
            for path, features in paths:
                if path:
                    yield from zip(path, self._from(first, seeds[start], features, size_of(pictures[0])), strict=True)

    def find(self, first: Array, mask: Array, picture: Array) -> Array:
        """What `mask` shows in `first`, in a picture from any other moment."""
        features = self._features([first, picture])
        return next(self._from(next(features), mask, features, size_of(picture)))

    def _from(self, first: Features, seed: Array, coming: Iterable[Features], size: Size) -> Iterator[Array]:
        from transformers import Sam2VideoInferenceSession

        session = Sam2VideoInferenceSession(
            inference_device=self.device, inference_state_device=self.device, dtype=torch.float32
        )
        garment = session.obj_id_to_idx(1)
        mask = cv2.resize(seed.astype(np.float32), (SIDE, SIDE)) > 0.5
        with self._on_its_own():
            session.add_mask_inputs(garment, 0, torch.from_numpy(mask)[None, None].float())
        session.obj_with_new_inputs = [1]
        self._step(session, 0, first)
        for index, features in enumerate(coming, 1):
            yield cv2.resize(self._step(session, index, features), size, interpolation=cv2.INTER_CUBIC) > 0
            session.output_dict_per_obj[garment]["non_cond_frame_outputs"].pop(index - REMEMBERED, None)

    def _features(self, pictures: Iterable[Array]) -> Iterator[Features]:
        """Most of the work, and the only part that does not wait for the frame before."""
        squares = ahead((resize(picture, (SIDE, SIDE)) for picture in pictures), self.batch)
        while batch := list(islice(squares, self.batch)):
            maps, positions = self._encode(np.stack(batch))
            for index in range(len(batch)):
                own = np.s_[:, index : index + 1]
                yield {"vision_feats": [m[own] for m in maps], "vision_pos_embeds": [p[own] for p in positions]}

    @torch.inference_mode()
    def _encode(self, squares: Array) -> tuple[list[Tensor], list[Tensor]]:
        """Each level's features and positions, as [cells, pictures, channels]."""
        with self._on_its_own():
            pixels = torch.from_numpy(squares).to(self.device).permute(0, 3, 1, 2) / 255
            found = self.network.get_image_features((pixels - MEAN.to(pixels)) / DEVIATION.to(pixels))
        if isinstance(found, tuple):  # before transformers 5
            return found[0], found[1]
        return found.fpn_hidden_states, found.fpn_position_encoding

    @torch.inference_mode()
    def _step(self, session: Any, index: int, features: Features) -> Array:
        """The mask's logits, at a quarter of the network's side."""
        with self._on_its_own():
            session.cache.cache_vision_features(index, features)
            # It never looks at a frame whose features it has, but takes the frames as a stream only if it is given one.
            logits = self.network(inference_session=session, frame_idx=index, frame=torch.empty(0)).pred_masks
            return logits[0, 0].float().numpy(force=True)

    @contextmanager
    def _on_its_own(self) -> Iterator[None]:
        """All its work on a card goes through here. On the sampler's stream, each mask would wait for a whole step."""
        stream = nullcontext() if self._stream is None else torch.cuda.stream(self._stream)
        with stream, torch.autocast(self.device.type, torch.bfloat16, enabled=_is_quick_in_bf16(self.device)):
            yield


def _is_quick_in_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
