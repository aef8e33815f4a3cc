"""The cache of finished work: its keys, its cap, and what a job holds."""

import gc
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from boomvvt_core.cache.code import PACKAGE, code_key
from boomvvt_core.cache.disk import CAP_VARIABLE, Cache, cached_arrays, entries_in
from boomvvt_core.cache.keys import key_of
from boomvvt_core.cache.workspace import Workspace
from boomvvt_core.errors import UserError
from boomvvt_core.models.wan_animate.layout import GUIDED


def work(cache, name):
    """About 100 kB. Returns whether it had to be made."""
    made = []
    cached_arrays(cache, name, lambda: made.append(name) or {"noise": np.frombuffer(os.urandom(100_000), np.uint8)})
    return bool(made)


def test_values_that_differ_have_different_keys():
    zeros = np.zeros((2, 3), np.uint8)
    values = [None, 0, 0.0, "0", "", b"", [], [[]], [1, [2]], [[1], 2], ["ab"], ["a", "b"], {1: 2}, {2: 1}, range(2)]
    values += [zeros, zeros.T, zeros + 1, zeros.astype(bool), GUIDED, replace(GUIDED, guidance=1)]
    assert len({key_of(value) for value in values}) == len(values)
    with pytest.raises(TypeError, match="cannot be part of a key"):
        key_of(object())


def test_a_file_is_known_by_its_content(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("same")
    before = key_of(tmp_path / "a")
    status = (tmp_path / "a").stat()
    assert before == key_of(tmp_path / "b")
    (tmp_path / "b").write_text("else")
    os.utime(tmp_path / "b", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert before != key_of(tmp_path / "b")


def test_a_damaged_entry_is_made_again(cache):
    assert [work(cache, "a"), work(cache, "a")] == [True, False]
    (entry,) = entries_in(cache.folder)
    whole = entry.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + bytes(100) + whole[5100:]):
        entry.write_bytes(damaged)
        assert work(cache, "a")


def test_cap_evicts_the_longest_unused_and_nothing_that_is_held(tmp_path, monkeypatch):
    monkeypatch.setenv(CAP_VARIABLE, "0.00025")
    living = Cache(tmp_path)
    finished = Cache(tmp_path)
    for age, (cache, name) in enumerate([(living, "held"), *((finished, name) for name in "abcd")]):
        work(cache, name)
        os.utime(cache.path_for(name), (age, age))
    assert not work(finished, "a")
    finished.finish()
    assert len(entries_in(tmp_path)) == 3
    assert [work(living, name) for name in ("held", "a", "d", "b", "c")] == [False, False, False, True, True]


def test_a_cancelled_job_larger_than_the_cap_still_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv(CAP_VARIABLE, "0")
    cancelled = Cache(tmp_path)
    assert [work(cancelled, name) for name in "ab"] == [True, True]
    del cancelled
    resumed = Cache(tmp_path)
    assert [work(resumed, name) for name in "abc"] == [False, False, True]
    resumed.finish()
    assert not entries_in(tmp_path)


@pytest.mark.parametrize("cap", ["-1", "nan", "20 GB"])
def test_cap_that_is_no_size_is_refused(tmp_path, monkeypatch, cap):
    monkeypatch.setenv(CAP_VARIABLE, cap)
    with pytest.raises(UserError, match="Set it to a number of gigabytes"):
        Cache(tmp_path)


def test_scratch_files_last_while_an_output_refers_to_them(tmp_path):
    (tmp_path / "job-killed").mkdir()
    path = Workspace(tmp_path).new_file(".mp4")
    Path(path).touch()
    Workspace(tmp_path)
    gc.collect()
    assert list(tmp_path.glob("*/*")) == [Path(path)]
    del path
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "old", "new", "dropped"),
    [
        ("config.py", "Another seed gives", "A new seed gives", []),
        ("cli/arguments.py", "a video of a person", "a clip", []),
        ("host/sampling.py", "is not finite", "has overflowed", []),
        ("pose/dwpose.py", "Both networks get RGB", "They get RGB", []),
        ("pose/dwpose.py", "1.25", "1.3", ["pipeline.pose"]),
        ("models/wan_animate/inputs.py", "-1.0", "0.0", ["models.wan_animate.backbone"]),
        ("models/instruction.py", "Copy its colour", "Copy its color", ["models.qwen_edit.editor"]),
        ("host/sampling.py", "2**64", "2**32", ["models.qwen_edit.editor", "models.wan_animate.backbone"]),
    ],
)
def test_an_edit_drops_only_the_stages_whose_results_it_may_change(tmp_path, file, old, new, dropped):
    copy = shutil.copytree(PACKAGE, tmp_path / "core", ignore=shutil.ignore_patterns("weights", "__pycache__"))
    source = (copy / file).read_text("utf-8")
    assert old in source
    (copy / file).write_text(source.replace(old, new), "utf-8")
    stages = "pipeline.pose", "masks.segment", "models.qwen_edit.editor", "models.wan_animate.backbone"
    assert [stage for stage in stages if code_key(stage, package=copy) != code_key(stage)] == dropped
