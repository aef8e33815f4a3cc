"""A web page in one file, with no script. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from ..geometry import Array
from .atomic import atomic
from .marks import page_tag
from .photo import data_url

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<style>
body { font: 16px system-ui; margin: 2em } h2 { border-top: 1px solid #bbb; padding-top: .8em }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em 1em .2em 0; text-align: left; vertical-align: top }
figure { display: inline-block; margin: 0 1em 1em 0; vertical-align: top } img { max-width: 100% }
figcaption { width: 0; min-width: 100% }
</style>
"""


def write_page(path: Path, title: str, parts: Iterable[str], label: str = "") -> None:
    """The parts are written as they come."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.write(f"{_HEAD}{page_tag(label)}{text('title', title)}{text('h1', title)}\n")
        file.writelines(f"{part}\n" for part in parts)


def text(tag: str, content: str) -> str:
    return f"<{tag}>{escape(content)}</{tag}>"


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[text("th", title) for title in titles], *([text("td", cell) for cell in row] for row in rows)]
    return f"<table>{''.join('<tr>' + ''.join(cells) for cells in lines if cells)}</table>"


def figure(pictures: Iterable[Array], caption: str, longest: int, quality: int = 80) -> str:
    images = "".join(f'<img alt="{escape(caption)}" src="{data_url(each, longest, quality)}">' for each in pictures)
    return f"<figure>{images}{text('figcaption', caption)}</figure>"
