"""A page on which a person checks the groups that a model made, and the list of those that they reject."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from ...errors import UserError
from ...media.atomic import write_atomically
from ...media.marks import page_tag, read_mark
from ...media.photo import data_url, read_photo
from .manifest import read_text
from .records import GivenPair

PAGE = "review.html"
REJECTED = "rejected.txt"
THUMBNAIL = 240
_HEAD = f"""<!doctype html><html lang="en"><meta charset="utf-8">{page_tag("")}<title>Review the groups</title>
<style>
body {{ font: 16px system-ui; margin: 2em }} section {{ border-top: 1px solid #bbb; padding: 1em 0 }}
figure {{ display: inline-block; margin: .5em .5em 0 0 }} section:has(:checked) img {{ opacity: .25 }}
</style>
<h1>Review the groups</h1>
<p>These groups are model-labelled. Each should show one person in one outfit, beside that very garment. Tick those
that do not, and <a download="{REJECTED}" href="#">save {REJECTED}</a> beside this page. <code>boomvvt data pairs</code>
then leaves them out.</p>
<script>
document.querySelector("a").onclick = ({{ target }}) => {{
  const lines = [...document.querySelectorAll(":checked")].map((box) => box.value + "\\n");
  target.href = URL.createObjectURL(new Blob(lines, {{ type: "text/plain" }}));
}};
</script>
"""


def rejected_in(folder: Path) -> set[str]:
    return set(map(str.strip, read_text(folder / REJECTED).splitlines())) if (folder / REJECTED).exists() else set()


def check_page(folder: Path) -> None:
    if (folder / PAGE).exists() and not read_mark(folder / PAGE).is_own:
        raise UserError(f"{folder / PAGE} is there, and this step did not write it. Move it, or use another set.")


def write_review(folder: Path, groups: Sequence[GivenPair]) -> Path:
    rejected = rejected_in(folder)
    sections = []
    for group in groups:
        shown = [("worn", image) for image in group.images] + [("front", group.garment), ("back", group.garment_back)]
        box = f'<input type="checkbox" value="{escape(group.id)}"{" checked" if group.id in rejected else ""}>'
        about = escape(f"{group.id}: {group.category}, {group.labelled_by}")
        figures = "".join(_figure(role, image) for role, image in shown if image)
        sections.append(f"<section><label>{box} Reject {about}</label><br>{figures}</section>")
    write_atomically(folder / PAGE, "\n".join([_HEAD, *sections]).encode())
    return folder / PAGE


def _figure(role: str, image: Path) -> str:
    source = data_url(read_photo(image), THUMBNAIL, quality=80)
    return f'<figure><img alt="{escape(image.name)}" src="{source}"><figcaption>{role}</figcaption></figure>'
