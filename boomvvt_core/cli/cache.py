"""boomvvt cache: what it holds for each clip, and clearing that."""

import json
from argparse import Namespace

from ..cache.disk import Cache, bytes_by_clip, bytes_in, cap_in_bytes
from ..errors import UserError
from ..host import startup
from .terminal import say


def run(options: Namespace) -> None:
    folder = startup.cache_folder()
    if options.clear is not None or options.clear_all:
        clips = options.clear or [None]
        for clip in filter(None, clips):
            if not bytes_in(folder, clip):
                raise UserError(f"The cache holds nothing for {clip}. Run `boomvvt cache` to see its clips.")
        cache = Cache(folder)
        for clip in clips:
            cache.clear(clip)
        if any(bytes_in(folder, clip) for clip in clips):
            say("What a running job or an open ComfyUI still uses was left.")
    by_clip = {str(clip): size for clip, size in bytes_by_clip(folder).items()}
    print(json.dumps({"folder": str(folder), "bytes": bytes_in(folder), "cap": cap_in_bytes(), "clips": by_clip}))
