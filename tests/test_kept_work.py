"""The store of finished work: its keys, its cap, and what a job holds."""

import gc
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from boomvvt_core.errors import Refusal
from boomvvt_core.kept.keys import key_of
from boomvvt_core.kept.store import CAP_VARIABLE, Store, entries_in, kept_arrays
from boomvvt_core.kept.workspace import Workspace
from boomvvt_core.video.layout import GUIDED


def work(store, name):
    """About 100 kB. Returns whether it had to be made."""
    made = []
    kept_arrays(store, name, lambda: made.append(name) or {"noise": np.frombuffer(os.urandom(100_000), np.uint8)})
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
    before, status = key_of(tmp_path / "a"), (tmp_path / "a").stat()
    assert before == key_of(tmp_path / "b")
    (tmp_path / "b").write_text("else")
    os.utime(tmp_path / "b", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert before != key_of(tmp_path / "b")


def test_a_damaged_entry_is_made_again(store):
    assert [work(store, "a"), work(store, "a")] == [True, False]
    (entry,) = entries_in(store.folder)
    whole = entry.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + bytes(100) + whole[5100:]):
        entry.write_bytes(damaged)
        assert work(store, "a")


def test_cap_evicts_the_longest_unused_and_nothing_that_is_held(tmp_path, monkeypatch):
    monkeypatch.setenv(CAP_VARIABLE, "0.00025")
    living, finished = Store(tmp_path), Store(tmp_path)
    for age, (store, name) in enumerate([(living, "held"), *((finished, name) for name in "abcd")]):
        work(store, name)
        os.utime(store.place(name), (age, age))
    assert not work(finished, "a")
    finished.finish()
    assert len(entries_in(tmp_path)) == 3
    assert [work(living, name) for name in ("held", "a", "d", "b", "c")] == [False, False, False, True, True]


def test_a_cancelled_job_larger_than_the_cap_still_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv(CAP_VARIABLE, "0")
    cancelled = Store(tmp_path)
    assert [work(cancelled, name) for name in "ab"] == [True, True]
    del cancelled
    resumed = Store(tmp_path)
    assert [work(resumed, name) for name in "abc"] == [False, False, True]
    resumed.finish()
    assert not entries_in(tmp_path)


@pytest.mark.parametrize("cap", ["-1", "nan", "20 GB"])
def test_cap_that_is_no_size_is_refused(tmp_path, monkeypatch, cap):
    monkeypatch.setenv(CAP_VARIABLE, cap)
    with pytest.raises(Refusal, match="Set it to a number of gigabytes"):
        Store(tmp_path)


def test_scratch_files_last_while_an_output_refers_to_them(tmp_path):
    (tmp_path / "job-killed").mkdir()
    path = Workspace(tmp_path).new_file(".mp4")
    Path(path).touch()
    Workspace(tmp_path)
    gc.collect()
    assert list(tmp_path.glob("*/*")) == [Path(path)]
    del path
    assert not list(tmp_path.iterdir())
