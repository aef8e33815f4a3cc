"""A custom node whose VIDEO, like that of newer core's Crop Video, names the whole file as its source."""

from dataclasses import replace

from comfy_api.latest import InputImpl


class CroppedVideo(InputImpl.VideoFromFile):
    def get_components(self):
        whole = super().get_components()
        return replace(whole, images=whole.images[:, :, 32:-32].contiguous())

    def get_dimensions(self):
        width, height = super().get_dimensions()
        return width - 64, height

    def save_to(self, path, **options):
        InputImpl.VideoFromComponents(self.get_components()).save_to(path, **options)


class PrivatelyCropped:
    RETURN_TYPES = ("VIDEO",)
    FUNCTION = "crop"
    CATEGORY = "tests"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"video": ("VIDEO",)}}

    def crop(self, video):
        return (CroppedVideo(video.get_stream_source()),)


NODE_CLASS_MAPPINGS = {"PrivatelyCropped": PrivatelyCropped}
