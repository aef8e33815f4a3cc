"""Camera masters, written and read sample by sample, with none of the pack's own code."""

from fractions import Fraction

import av
import numpy as np

HLG = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
PQ = HLG | {"color_trc": 16}
BT709 = {"colorspace": 1, "color_primaries": 1, "color_trc": 1}
P3 = BT709 | {"color_primaries": 12, "color_trc": 13}
RATE = 48000


def samples_of(frame):
    kind = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [np.frombuffer(plane, kind).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]


def frame_from(planes, pixels):
    frame = av.VideoFrame(*planes[0].shape[::-1], pixels)
    for target, plane in zip(samples_of(frame), planes, strict=True):
        target[:] = plane
    return frame


def noise_for(track, channels, seconds):
    return np.random.default_rng(track).integers(-(2**23), 2**23, (round(seconds * RATE), channels), np.int32) << 8


def shoot(
    path, frames, codec="prores_ks", rate=25, timecode=None, tracks=(), options=None, prepare=None, overrun=0, **tags
):
    """Each track is a codec and a layout, and holds noise."""
    with av.open(path, "w") as output:
        video = output.add_stream(codec, rate, options or {}, width=frames[0].width, height=frames[0].height)
        video.pix_fmt = frames[0].format.name
        for name, value in tags.items():
            setattr(video.codec_context, name, value)
        if timecode:
            video.metadata.update(timecode=timecode, reel_name="A001")
        if prepare:
            prepare(video)
        streams = [output.add_stream(name, RATE, layout=layout) for name, layout in tracks]
        for stamp, frame in enumerate(frames):
            frame.pts = stamp
            frame.time_base = 1 / Fraction(rate)
            frame.colorspace = tags.get("colorspace", 2)
            frame.color_range = tags.get("color_range", frame.color_range)
            output.mux(video.encode(frame))
        for track, stream in enumerate(streams):
            noise = noise_for(track, stream.channels, len(frames) / rate + overrun)
            for first in range(0, len(noise), 1000):
                sound = av.AudioFrame.from_ndarray(
                    noise[first : first + 1000].reshape(1, -1), "s32", stream.layout.name
                )
                sound.sample_rate = RATE
                sound.pts = first
                sound.time_base = Fraction(1, RATE)
                output.mux(stream.encode(sound))
        for stream in (video, *streams):
            output.mux(stream.encode(None))
    return str(path)


def decoded(path):
    """As 10-bit levels."""
    with av.open(path) as container:
        frames = container.decode(video=0)
        return [[plane * 2.0 ** (10 - f.format.components[0].bits) for plane in samples_of(f)] for f in frames]


def heard(path, track):
    with av.open(path) as container:
        wave = np.concatenate([f.to_ndarray().reshape(f.samples, -1) for f in container.decode(audio=track)])
    return wave.astype(np.int32) << 16 if wave.dtype == np.int16 else wave


def described(path):
    with av.open(path) as container:
        video = container.streams.video[0]
        codec = video.codec_context
        return {
            "codec": (codec.name, codec.codec_tag),
            "size": (video.width, video.height, video.sample_aspect_ratio or 1),
            "colour": (codec.colorspace, codec.color_primaries, codec.color_trc),
            "timecode": video.metadata.get("timecode"),
            "reels": [stream.metadata.get("reel_name") for stream in container.streams.data],
            "sound": [(s.codec.canonical_name, s.channels, s.rate) for s in container.streams.audio],
        }
