"""Writing clips in other formats than the pack's own, and timing what is in them."""

import av
import numpy as np


def encode(path, pictures, codec="libx264", rate=25, options=None, prepare=None, **settings):
    with av.open(path, "w") as output:
        stream = output.add_stream(codec, rate, options or {})
        stream.height, stream.width = pictures[0].shape[:2]
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        if prepare:
            prepare(stream)
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(stream.encode(None))
    return str(path)


def beep_time(path):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            if (loud := np.abs(frame.to_ndarray()[0]) > 0.05).any():
                return frame.time + loud.argmax() / frame.sample_rate


def flash_time(clip):
    return next(
        float(t * clip.time_base) for t, f in zip(clip.stamps, clip.frames(), strict=True) if f[-12, 12].min() > 240
    )
