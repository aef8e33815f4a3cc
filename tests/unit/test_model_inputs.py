"""What reaches Wan-Animate, against its documented layout and against core's own graph."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from comfy_extras.nodes_model_advanced import ModelSamplingSD3
from comfy_extras.nodes_wan import WanAnimateToVideo

import nodes
from boomvvt_core.config import Route
from boomvvt_core.host.sampling import to_tensor
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE, NAMED
from boomvvt_core.models.wan_animate.spec import VIDEO_PROMPT, video_settings
from support.network import recording, same_schedule

GUIDED_NO_FACES = replace(GUIDED, faces="skipped")


def pixels(overlap=0, keyframes=(6,), frames=13, blacked_out=None):
    random = np.random.default_rng(0)

    def noise(count, size=(32, 48)):
        return random.integers(1, 256, (count, *size, 3), np.uint8)

    if blacked_out is None:
        blacked_out = np.zeros((frames, 32, 48), bool)
        blacked_out[:, 8:24, 16:32] = True
    stills = {frame: noise(1)[0] for frame in keyframes}
    return WindowPixels(noise(frames), noise(frames), noise(overlap), stills, blacked_out, noise(frames, (512, 512)))


@pytest.mark.parametrize(
    ("overlap", "table"),
    [
        (0, "0 0 0 0|1 2 3 4|5 6 7 8|9 10 11 12"),
        (1, "K K K K|1 2 3 4|5 6 7 8|9 10 11 12"),
        (5, "K K K K|K K K K|5 6 7 8|9 10 11 12"),
    ],
)
def test_mask_fold(video_models, overlap, table):
    moving = np.zeros((13, 32, 48), bool)
    for frame in range(13):  # frame f blacks out latent cell f
        moving[frame, frame // 6 * 8 :, frame % 6 * 8 :][:8, :8] = True
    generate = build_inputs(GUIDED, pixels(overlap, blacked_out=moving), video_models.encode).generate[0]
    assert not generate[:, 0].any()

    def frame_in(channel):
        return str(channel.flatten().nonzero().item()) if channel.any() else "K"

    assert "|".join(" ".join(map(frame_in, generate[:, slot])) for slot in range(1, 5)) == table


def test_mask_free_slots(video_models):
    window = pixels(5, keyframes=(12, 6))
    encode = video_models.encode
    inputs = build_inputs(MASK_FREE, window, encode)
    alone = {frame: encode(still[None]) for frame, still in window.keyframes.items()}
    assert torch.equal(inputs.conditioning[:, :, :1], alone[12])
    assert torch.equal(inputs.conditioning[:, :, 1:], encode(np.concatenate([window.overlap, window.source[5:]])))
    assert inputs.generate.mean(dim=(0, 1, 3, 4)).tolist() == [0, 0, 0, 1, 1]
    assert torch.equal(inputs.appended, torch.cat([alone[6], alone[12]], dim=2))
    assert inputs.times == (0, 1, 2, 3, 4, 3, 4)
    assert torch.equal(inputs.pose[:, :, :4], encode(window.pose))
    assert torch.equal(inputs.pose[:, :, 5:], encode(window.pose[12:]))


def test_every_named_layout_gives_the_model_something_different(video_models):
    seen = set()
    for layout in NAMED.values():
        inputs = build_inputs(layout, pixels(frames=7), video_models.encode)
        tensors = inputs.conditioning, inputs.generate, inputs.pose
        seen.add((*(float(tensor.sum()) for tensor in tensors), inputs.faces is None, inputs.noised, inputs.times))
    assert len(seen) == len(NAMED)


def stock_conditioning(models, window):
    text = nodes.CLIPTextEncode().encode(models.text_encoder, VIDEO_PROMPT)[0]
    reference = to_tensor(window.keyframes[6][None])
    return WanAnimateToVideo.execute(
        *(text, text, models.vae, 48, 32, 13, 1, 5, 0),
        reference_image=reference,
        clip_vision_output=nodes.CLIPVisionEncode().encode(models.clip_vision, reference, "none")[0],
        pose_video=to_tensor(window.pose),
        face_video=None if window.faces is None else to_tensor(window.faces),
        background_video=to_tensor(window.source * ~window.blacked_out[..., None]),
        character_mask=torch.tensor(window.blacked_out).float(),
        continue_motion=to_tensor(window.overlap) if len(window.overlap) else None,
    ).result[:3]


@pytest.mark.parametrize(
    ("overlap", "distilled", "steps", "sampler", "shift"), [(0, True, 6, "euler", 8), (5, False, 20, "uni_pc", 5)]
)
def test_guided_input_and_schedule_equal_cores_graph(video_models, overlap, distilled, steps, sampler, shift):
    window = replace(pixels(overlap), faces=None)
    model, stock = recording(ModelSamplingSD3().patch(video_models.model, shift)[0])
    nodes.KSampler().sample(model, 7, steps, 1, sampler, "simple", *stock_conditioning(video_models, window))

    model, ours = recording(video_models.model)
    models = replace(video_models, model=model)
    prompt = models.with_reference(models.encode_text(VIDEO_PROMPT), window.keyframes[6])
    settings = video_settings(Route.GUIDED, 0, distilled)
    models.sample(prompt, build_inputs(GUIDED_NO_FACES, window, models.encode), settings, 7)

    assert same_schedule(ours, stock)
    assert ours[0].timestep.item() == pytest.approx(1000)
    a = ours[0]
    b = stock[0]
    assert torch.equal(a.context, b.context)
    assert torch.equal(a.rest[0], b.rest[0])  # CLIP vision
    assert torch.equal(a.named["pose_latents"], b.named["pose_latents"])
    # Core folds the mask three frames early. That shows in the last slot, and in the last slot of overlap.
    differing = {tuple(place) for place in (a.x != b.x)[0].flatten(2).any(dim=2).nonzero().tolist()}
    assert differing == {(channel, slot) for channel in (17, 18, 19) for slot in ([2, 4] if overlap else [4])}


def test_faces_equal_cores(video_models):
    window = pixels()
    stock = stock_conditioning(video_models, window)[0][0][1]["face_video_pixels"]
    assert torch.equal(build_inputs(GUIDED, window, video_models.encode).faces, stock)
