"""Reading a job list, and the other things that users type."""

import random
from datetime import timedelta
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.catalogue import table
from boomvvt_core.catalogue.inputs import Inputs
from boomvvt_core.catalogue.job_list import read_job_list
from boomvvt_core.config import DEFAULTS, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.part import part_between
from boomvvt_core.media.writer import write_frames
from boomvvt_core.outputs import Outputs

RESULTS = Outputs(Path("results"), None, None, None, None)
ROWS = [
    ["clip", "garment", "category", "person", "back", "description", "start", "output"],
    ["clips/a.mp4", "shop/été.png", "outer", "2", "", 'a long coat, "wool"; {garment}', "", ""],
    ["clips/b.mp4", "shop/top.png", "", "", "shop/été.png", "", "0.5s", "autumn/=top.mov"],
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shoot")
    for name in ("clips", "shop"):
        (folder / name).mkdir()
    for name in "ab":
        write_frames([np.zeros((32, 32, 3), np.uint8)] * 20, 10, folder / "clips" / f"{name}.mp4")
    for name in ("été.png", "été.back.png", "top.png"):
        Image.new("RGB", (8, 8)).save(folder / "shop" / name)
    (folder / "shop" / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    return folder


def saved(rows, delimiter=",", newline="\n"):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if set(cell) & {'"', "\n", *delimiter.strip(" ")} else cell

    return "".join(delimiter.join(map(quoted, row)) + newline for row in rows)


def read(folder, text, encoding="utf-8", inputs=None):
    (folder / "jobs.csv").write_bytes(text.encode(encoding))
    return read_job_list(folder / "jobs.csv", DEFAULTS, {}, ".mp4", RESULTS, inputs or Inputs())


def faults(folder, rows):
    with pytest.raises(UserError) as refused:
        read(folder, saved(rows))
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (saved(ROWS), "utf-8"),
        (saved(ROWS, ",", "\r\n"), "utf-8-sig"),
        (normalize("NFD", saved(ROWS)), "utf-8"),
        (saved(ROWS, "\t", "\r\n"), "utf-16"),
        ("sep=;\r" + saved(ROWS, ";", "\r"), "utf-8"),
        (saved([["Autumn shoot", ""], [], *ROWS[:2], [""] * 8, ROWS[0], ROWS[2], [], []]), "utf-8"),
        (saved(ROWS, ", ").replace("/été", "\\été").replace(" 2,", " 2.0 ,").replace("outer", "Outer"), "utf-8"),
        (saved([["", "SKU", *ROWS[0][::-1]], *(["", "1", *row[::-1]] for row in ROWS[1:])]), "utf-8"),
        (
            saved(ROWS, ";").replace("back", "Back_Photo").replace("clip;", "CLIP\xa0;").replace("0.5s", "0,5 s"),
            "utf-8",
        ),
    ],
)
def test_however_a_spreadsheet_saves_it(folder, text, encoding):
    coat, top = read(folder, text, encoding)
    assert [(each.name, each.suffix) for each in (coat, top)] == [("a/été person 2", ".mp4"), ("autumn/=top", ".mov")]
    (coat,), (top,) = coat.fittings, top.fittings
    assert (coat.clip, coat.config.category, coat.config.person) == (folder / "clips/a.mp4", "outer", 2)
    assert (coat.garment.back.name, coat.garment.description) == ("été.back.png", ROWS[1][5])
    assert (top.garment.back.name, top.config.category) == ("été.png", "upper")
    assert top.config.start == timedelta(seconds=0.5)


def test_every_rows_fault_is_told_at_once(folder):
    rows = {
        "cannot be found": ["clips/c.mp4", "shop/top.png"],
        "`garment` is empty": ["clips/a.mp4"],
        "as a photo": ["clips/a.mp4", "shop/cut.jpg"],
        "not a video": ["shop/cut.jpg", "shop/top.png"],
        "'hat' is not one of": ["clips/a.mp4", "shop/top.png", "hat"],
        "not a whole number": ["clips/a.mp4", "shop/top.png", "", "left"],
        "leave no frame": ["clips/a.mp4", "shop/top.png", "", "", "", "", "3s"],
        "not a frame": ["clips/a.mp4", "shop/top.png", "", "", "", "", "00:01:00"],
        "inside the results' folder": ["clips/a.mp4", "shop/top.png", "", "", "", "", "", "../up"],
        "more cells than the header": ["clips/a.mp4", "shop/top.png", "", "", "", "long", "", "", "wool"],
        "row 2's video too": ROWS[1],
        "another clip": ["clips/a.mp4", *ROWS[2][1:]],
        "that person and category": ROWS[2],
        "some of these frames": [*ROWS[2][:6], "8", ROWS[2][7]],
    }
    lines = faults(folder, [*ROWS, *rows.values()]).splitlines()[1:]
    for number, (line, fault) in enumerate(zip(lines, rows, strict=True), 4):
        assert line.startswith(f"jobs.csv, row {number}: ")
        assert fault in line


def test_what_is_wrong_with_the_file_itself(folder, monkeypatch):
    assert "no header" in faults(folder, ROWS[1:])
    assert "no row" in faults(folder, ROWS[:1])
    assert "Call it 'category'" in faults(folder, [["clip", "garment", "catagory"], ROWS[1][:3]])
    assert "two columns for `clip`" in faults(folder, [["clip", "garment", "Video"], ROWS[1][:3]])
    with pytest.raises(UserError, match=r"in line 2\. Save it as"):
        read(folder, saved(ROWS), "cp1252")
    with pytest.raises(UserError, match=r"row 2: .* quotes are closed"):
        read(folder, 'clip,garment,description\nclips/a.mp4,shop/top.png,"long\nclips/b.mp4,shop/top.png\n')
    assert "limit of 10000" in faults(folder, [ROWS[0], *[["x", "y"]] * (table.MOST_ROWS + 1)])


def test_rows_of_one_output_are_its_people_and_their_layers(folder):
    rows = [
        ["clip", "garment", "category", "person", "description", "seed", "output"],
        ["clips/a.mp4", "shop/top.png", "upper", "1", "", "3", "look"],
        ["clips/a.mp4", "shop/top.png", "lower", "2", "", "", "Look.mp4"],
        ["clips/a.mp4", "shop/été.png", "outer", "1", "wool", "", "look"],
    ]
    (video,) = read(folder, saved(rows))
    first, second = (fitting.config for fitting in video.fittings)
    ((category, coat),) = first.over
    assert (video.title, first.seed, second.seed, second.person, second.over) == ("rows 2, 3, 4", 3, 0, 2, ())
    assert (category, coat.back.name, coat.description) == ("outer", "été.back.png", "wool")
    rows[3][5] = "4"
    assert "`seed` belongs in that row" in faults(folder, rows)


PIECES = [
    *"019.,:;-/\\\"' \t\n\r\0s=@|é²٣",
    "",
    "..",
    "12",
    "1e9",
    "nan",
    "9" * 5000,
    "x" * 300,
    "1:7",
    "upper",
    "clips",
]


def garbled(text, draws):
    for _ in range(draws.randint(1, 3)):
        place = draws.randrange(len(text) + 1)
        text = text[:place] + draws.choice(PIECES) + text[place + draws.choice([0, 0, 1, 3, 12]) :]
    return text


def test_any_list_gives_jobs_that_dress_something_or_a_refusal(folder):
    draws = random.Random(0)
    inputs = Inputs()
    own = [["redo", "frames", "also", "region", "keep", "poses", "end"], ["1:7", "0, 3", "3", "pose", "", "", "9"], []]
    text = saved([row + more for row, more in zip(ROWS, own, strict=True)])
    accepted = 0
    for _ in range(1500):
        try:
            requests = read(folder, garbled(text, draws), inputs=inputs)
        except UserError:
            continue
        accepted += 1
        assert requests
        for request in requests:
            assert RESULTS.named(request.name).video.resolve().is_relative_to(RESULTS.video.resolve())
            assert all(len(inputs.clip(fitting)) and fitting.read_garment() for fitting in request.fittings)
    assert 100 < accepted < 1400


def test_any_start_and_end_give_some_frames_or_a_refusal(folder):
    clip = open_clip(str(folder / "clips" / "a.mp4"))
    draws = random.Random(0)
    accepted = 0
    for _ in range(3000):
        start, end = (
            draws.choice([usual, garbled(usual, draws)]) for usual in draws.sample(["3", "1.2s", "0:01", ""], 2)
        )
        try:
            config = TryOnConfig(start=start, end=end)
            part = part_between(clip, config.start, config.end)
        except UserError:
            continue
        accepted += 1
        assert len(part) > 0
        assert part.stamps == clip.stamps[part.span.start : part.span.stop]
        assert part_between(part, config.start, config.end) is part
    assert 300 < accepted < 2700


@pytest.mark.parametrize(
    ("start", "end", "frames"),
    [(3, 3, range(3, 4)), ("0.3s", "1s", range(3, 10)), ("0.31s", "0:01.01", range(4, 11)), (18, "9s", range(18, 20))],
)
def test_a_frame_as_the_end_is_the_last_and_a_time_is_not_reached(folder, start, end, frames):
    config = TryOnConfig(start=start, end=end)
    assert part_between(open_clip(str(folder / "clips" / "a.mp4")), config.start, config.end).span == frames


def test_any_redo_gives_windows_and_seeds_or_a_refusal():
    draws = random.Random(0)
    accepted = 0
    for _ in range(3000):
        typed = garbled("3:7, 15:18446744073709551615", draws)
        try:
            redo = TryOnConfig(redo=typed).redo
        except UserError:
            continue
        accepted += 1
        assert 0 < len(redo) <= typed.count(":")
        assert all(0 <= seed < 2**64 for seed in redo.values())
    assert 100 < accepted < 2900
