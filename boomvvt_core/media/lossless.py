"""Pictures as QOI, which is as small as a quick PNG and is written five times as fast."""

import av

from ..geometry import Array, size_of


def pack(rgba: Array) -> bytes:
    codec = av.CodecContext.create("qoi", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height = size_of(rgba)
    codec.pix_fmt = "rgba"
    codec.thread_count = 1
    return bytes(codec.encode(av.VideoFrame.from_numpy_buffer(rgba, "rgba"))[0])


def unpack(data: bytes) -> Array:
    codec = av.CodecContext.create("qoi", "r")
    assert isinstance(codec, av.VideoCodecContext)
    codec.thread_count = 1
    return codec.decode(av.Packet(data))[0].to_ndarray()
