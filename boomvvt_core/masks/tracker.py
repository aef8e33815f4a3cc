"""SAM 2.1, which follows a mask from one frame through those beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..errors import UserError
from ..geometry import Array, resize, size_of
from ..spans import nearest_to

SIDE = 1024
MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
DEVIATION = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
MASKS_REMEMBERED = 3  # the seed and the last two. Its usual seven cost half as much again
REMEMBERED = 16  # frames that it looks back over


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
        self.network.to(device).eval()
        self.device = device
        self.file = path

    def follow(self, pictures: Array, seeds: dict[int, Array]) -> Iterator[tuple[int, Array]]:
        """Each picture's number and its mask, in no order. Each is reached from the nearest seed."""
        starts = sorted(seeds)
        spans = nearest_to(starts, range(len(pictures)))
        for start, span in zip(starts, spans, strict=True):
            # The seed's own frame is followed too, which fits a coarse seed to the picture.
            for path in (range(start, span.stop), range(start - 1, span.start - 1, -1)):
                if path:
                    masks = self._from(pictures[start], seeds[start], (pictures[index] for index in path))
                    yield from zip(path, masks, strict=True)

    def find(self, first: Array, mask: Array, picture: Array) -> Array:
        """What `mask` shows in `first`, in a picture from any other moment."""
        return next(self._from(first, mask, [picture]))

    def _from(self, first: Array, seed: Array, pictures: Iterable[Array]) -> Iterator[Array]:
        from transformers import Sam2VideoInferenceSession

        session = Sam2VideoInferenceSession(
            inference_device=self.device, inference_state_device=self.device, dtype=torch.float32
        )
        garment = session.obj_id_to_idx(1)
        mask = cv2.resize(seed.astype(np.float32), (SIDE, SIDE)) > 0.5
        session.add_mask_inputs(garment, 0, torch.from_numpy(mask)[None, None].float())
        session.obj_with_new_inputs = [1]
        self._step(session, 0, first)
        for index, picture in enumerate(pictures, 1):
            yield cv2.resize(self._step(session, index, picture), size_of(picture), interpolation=cv2.INTER_CUBIC) > 0
            session.output_dict_per_obj[garment]["non_cond_frame_outputs"].pop(index - REMEMBERED, None)

    @torch.inference_mode()
    def _step(self, session: Any, index: int, picture: Array) -> Array:
        """The mask's logits, at a quarter of the network's side."""
        pixels = (torch.from_numpy(resize(picture, (SIDE, SIDE))).permute(2, 0, 1) / 255 - MEAN) / DEVIATION
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_is_quick_in_bf16(self.device)):
            logits = self.network(inference_session=session, frame_idx=index, frame=pixels).pred_masks
        session.processed_frames[index] = None
        return logits[0, 0].float().numpy(force=True)


def _is_quick_in_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
