"""The mark by which the pack knows the files that it wrote, and the label that says what one was made from."""

import html
import json
import re
from dataclasses import dataclass
from pathlib import Path

import av
from PIL import Image
from PIL.PngImagePlugin import PngInfo

GENERATOR = "BooM-VVT mark 1"
FIRST_CATALOGUE_LABEL = "boomvvt 1 "  # 0.5.0 wrote no mark, but its catalogues' videos are known by this
FIRST_PAGES = re.compile("<title>(Try-on evaluation|Review the groups)</title>")  # and these pages by their titles
JSON_FIELDS = ({"version", "checks", "findings", "redo", "curves"}, {"version", "protocol", "scores"})
PAGE_MARK = re.compile(rf'<meta name="generator" content="{GENERATOR}" data-label="([^"]*)">')


@dataclass(frozen=True)
class Mark:
    is_own: bool = False
    label: str = ""


def video_tags(label: str) -> dict[str, str]:
    """Another program replaces the encoder's name when it saves an MP4, so a user's edit of a result is theirs."""
    tags = {"encoding_tool": GENERATOR}
    if label:
        tags["comment"] = label
    return tags


def png_tags(label: str) -> PngInfo:
    tags = PngInfo()
    tags.add_text("Software", GENERATOR)
    tags.add_text("Comment", label)
    return tags


def page_tag(label: str) -> str:
    return f'<meta name="generator" content="{GENERATOR}" data-label="{html.escape(label)}">'


def read_mark(path: Path) -> Mark:
    """A file that is missing, or is not what its suffix says, has none."""
    readers = {".mp4": _of_video, ".mov": _of_master, ".png": _of_png, ".json": _of_json}
    try:
        return readers.get(path.suffix.lower(), _of_page)(path)
    except (OSError, ValueError, av.FFmpegError, Image.DecompressionBombError):
        return Mark()


def _of_video(path: Path) -> Mark:
    with av.open(str(path.absolute()), "r", "mp4", metadata_errors="replace") as container:
        label = container.metadata.get("comment", "")
        is_marked = container.metadata.get("encoder") == GENERATOR
    return Mark(is_marked or label.startswith(FIRST_CATALOGUE_LABEL), label)


def _of_master(path: Path) -> Mark:
    """MOV has no place for the encoder's name but the one that FFmpeg fills in when it saves a copy."""
    with av.open(str(path.absolute()), "r", "mov", metadata_errors="replace") as container:
        handlers = [stream.metadata.get("handler_name") for stream in container.streams.video]
        return Mark(
            handlers == [GENERATOR] and "encoder" not in container.metadata, container.metadata.get("comment", "")
        )


def _of_png(path: Path) -> Mark:
    with Image.open(path) as picture:
        return Mark(picture.info.get("Software") == GENERATOR, str(picture.info.get("Comment", "")))


def _of_json(path: Path) -> Mark:
    """Programs read a report or an evaluation, so each is known by its fields and gains none."""
    fields = json.loads(path.read_bytes())
    return Mark(isinstance(fields, dict) and any(fields.keys() >= known for known in JSON_FIELDS))


def _of_page(path: Path) -> Mark:
    text = path.read_text("utf-8")
    found = PAGE_MARK.search(text)
    return Mark(True, html.unescape(found[1])) if found else Mark(bool(FIRST_PAGES.search(text)))
