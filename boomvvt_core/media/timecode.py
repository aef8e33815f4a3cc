"""A clip's timecode and reel name, which an editor conforms it by."""

import re

from .clip import Clip

FORM = re.compile(r"(\d+):(\d+):(\d+)([:;.])(\d+)")


def timecode_tags(clip: Clip) -> dict[str, str]:
    """For its first frame. MOV keeps them on a track, and MXF and Matroska on the whole file."""
    with clip.open() as container:
        holders = container.metadata, *(stream.metadata for stream in reversed(list(container.streams)))
        found = {name.lower(): value for tags in holders for name, value in tags.items()}
    tags = {name: found[name] for name in ("timecode", "reel_name") if name in found}
    if not FORM.fullmatch(tags.get("timecode", "")):
        return {}
    return tags | {"timecode": advanced(tags["timecode"], clip.trimmed, max(round(clip.untrimmed.rate), 1))}


def advanced(timecode: str, frames: int, rate: int) -> str:
    """A semicolon means drop-frame, which skips the first labels of each minute but every tenth."""
    hours, minutes, seconds, separator, frame = FORM.findall(timecode)[0]
    dropped = rate // 15 if separator != ":" and rate % 30 == 0 else 0
    minutes = 60 * int(hours) + int(minutes)
    count = (60 * minutes + int(seconds)) * rate + int(frame) - dropped * (minutes - minutes // 10) + frames

    tens, rest = divmod(count, 600 * rate - 9 * dropped)
    label = count + dropped * (9 * tens + max(rest - dropped, 0) // (60 * rate - dropped))
    seconds, frame = divmod(label, rate)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if dropped else ':'}{frame:02}"
