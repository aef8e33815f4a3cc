"""Train one base model into the set that the environment names: `python -m ... PART STEPS`. Remaking runs this."""

import sys
from collections import deque
from typing import Any

from ...host import startup
from ...media.atomic import write_atomically
from ...models.tiny.parts import file_of, packed

REPORT_EVERY = 100


def main(part: str, steps: int) -> None:
    startup.start(cpu=True)
    from ...models.qwen_edit.networks import tiny_image_model, tiny_image_text_encoder
    from ...models.tiny.vae import LATENT_FORMAT, tiny_vae
    from ...models.wan_animate.networks import tiny_video_model
    from .transformers import pretrain_animate, pretrain_qwen
    from .vae_training import pretrain_vae

    recent: deque[float] = deque(maxlen=REPORT_EVERY)

    def report(step: int, loss: float) -> None:
        recent.append(loss)
        if step % REPORT_EVERY == 0:
            print(f"{part}: step {step} of {steps}, loss {sum(recent) / len(recent):.4f}", file=sys.stderr)

    def save(name: str, network: Any) -> None:
        write_atomically(file_of(name), packed(network))

    if part == "vae":
        network = tiny_vae(trained=False).first_stage_model
        pretrain_vae(network, LATENT_FORMAT, steps, report)
        save(part, network)
    elif part == "video-model":
        model = tiny_video_model(trained=False).model
        pretrain_animate(model, tiny_vae(), steps, report)
        save(part, model.diffusion_model)
    else:
        save("image-text-encoder", _legible(tiny_image_text_encoder(trained=False).cond_stage_model))
        model = tiny_image_model(trained=False).model
        pretrain_qwen(model, tiny_vae(), tiny_image_text_encoder(), steps, report)
        save(part, model.diffusion_model)


def _legible(text_encoder: Any) -> Any:
    """It stays random, but with each word loud enough to come through its layer, and no vision tower to store."""
    for name, weight in text_encoder.named_parameters():
        weight.data *= 20 if "embed_tokens" in name else 0 if "visual" in name else 1
    return text_encoder


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
