"""The published model files that the pack uses. Imports nothing of ComfyUI."""

from dataclasses import dataclass
from pathlib import PurePosixPath

APACHE = "Apache-2.0"


@dataclass(frozen=True)
class ModelFile:
    folder: str  # under ComfyUI's models/
    repo: str
    path: str
    gigabytes: float  # approximate
    licence: str = APACHE

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repo}/resolve/main/{self.path}"


def _repackaged(repo: str, folder: str, name: str, gigabytes: float) -> ModelFile:
    return ModelFile(folder, f"Comfy-Org/{repo}", f"split_files/{folder}/{name}.safetensors", gigabytes)


DETECTOR = ModelFile("dwpose", "yzd-v/DWPose", "yolox_l.onnx", 0.2)
ESTIMATOR = ModelFile("dwpose", "yzd-v/DWPose", "dw-ll_ucoco_384.onnx", 0.1)
SAM = ModelFile("sams", "facebook/sam-vit-base", "model.safetensors", 0.4)
DINOV2 = ModelFile("dinov2", "facebook/dinov2-small", "model.safetensors", 0.1)

IMAGE_MODEL = _repackaged("Qwen-Image-Edit_ComfyUI", "diffusion_models", "qwen_image_edit_2511_fp8mixed", 20.5)
IMAGE_TEXT_ENCODER = _repackaged("HunyuanVideo_1.5_repackaged", "text_encoders", "qwen_2.5_vl_7b_fp8_scaled", 9.4)
IMAGE_VAE = _repackaged("Qwen-Image_ComfyUI", "vae", "qwen_image_vae", 0.3)
IMAGE_SPEED_LORA = ModelFile(
    "loras",
    "lightx2v/Qwen-Image-Edit-2511-Lightning",
    "Qwen-Image-Edit-2511-Lightning-8steps-V1.0-bf16.safetensors",
    0.9,
)

VIDEO_MODEL = ModelFile(
    "diffusion_models",
    "Kijai/WanVideo_comfy_fp8_scaled",
    "Wan22Animate/Wan2_2-Animate-14B_fp8_scaled_e4m3fn_KJ_v2.safetensors",  # the first version shifts colour
    17.3,
)
VIDEO_TEXT_ENCODER = _repackaged("Wan_2.1_ComfyUI_repackaged", "text_encoders", "umt5_xxl_fp8_e4m3fn_scaled", 6.7)
VIDEO_VAE = _repackaged("Wan_2.1_ComfyUI_repackaged", "vae", "wan_2.1_vae", 0.3)
CLIP_VISION = _repackaged("Wan_2.1_ComfyUI_repackaged", "clip_vision", "clip_vision_h", 1.3)
VIDEO_SPEED_LORA = ModelFile(
    "loras", "Kijai/WanVideo_comfy", "Lightx2v/lightx2v_I2V_14B_480p_cfg_step_distill_rank64_bf16.safetensors", 0.7
)

IMAGE_MODEL_TO_TRAIN = _repackaged("Qwen-Image-Edit_ComfyUI", "diffusion_models", "qwen_image_edit_2511_bf16", 41)
VIDEO_MODEL_TO_TRAIN = _repackaged("Wan_2.2_ComfyUI_Repackaged", "diffusion_models", "wan2.2_animate_14B_bf16", 35)

IMAGE_ENCODERS, VIDEO_ENCODERS = (IMAGE_TEXT_ENCODER, IMAGE_VAE), (VIDEO_TEXT_ENCODER, VIDEO_VAE, CLIP_VISION)
FOR_A_JOB = (
    DETECTOR,
    ESTIMATOR,
    SAM,
    IMAGE_MODEL,
    *IMAGE_ENCODERS,
    IMAGE_SPEED_LORA,
    VIDEO_MODEL,
    *VIDEO_ENCODERS,
    VIDEO_SPEED_LORA,
    DINOV2,
)
