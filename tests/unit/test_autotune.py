"""The choice among kernels, with made-up candidates on a clock that they advance themselves."""

import json
from types import SimpleNamespace

import pytest
import torch
from comfy.model_management import InterruptProcessingException

from boomvvt_core.host import autotune, kernel_choices
from boomvvt_core.host.autotune import Autotuner, Kernel
from boomvvt_core.host.error_limit import no_worse_than_fp8
from support.steps import noise

TOKENS = noise(32, 64)
WEIGHT = noise(64, 64, seed=1)
PLAIN = torch.nn.functional.linear(TOKENS, WEIGHT)


def kernel(name, seconds=0.5, change=lambda result: result, slot="products"):
    """`seconds` is a factor on the work's time."""
    return Kernel(name, slot, (seconds, change))


def raising(error):
    def change(_):
        raise error

    return change


class Work:
    def __init__(self):
        self.now = 0.0
        self.runs = []

    def __call__(self, kernels):
        self.runs.append([each.name for each in kernels])
        result = torch.nn.functional.linear(TOKENS, WEIGHT)
        seconds = 1
        for each in kernels:
            seconds *= each.function[0]
            result = each.function[1](result)
        self.now += seconds
        return result

    def tuner(self, *candidates, form="a model"):
        tuner = Autotuner("The work", form, candidates, torch.device("cpu"))
        tuner.settle(lambda: lambda kernels: [self(kernels)], no_worse_than_fp8)
        return tuner


@pytest.fixture
def work(monkeypatch):
    work = Work()
    monkeypatch.setattr(autotune, "time", SimpleNamespace(perf_counter=lambda: work.now))
    return work


def names(tuner):
    return [each.name for each in tuner.kernels]


def test_the_fastest_that_is_right_wins_its_slot(work):
    tuner = work.tuner(
        kernel("slower", 1.5),
        kernel("wrong", 0.1, lambda result: result * 1.05),
        kernel("non-finite", 0.1, lambda result: result.index_fill(0, torch.tensor(3), torch.nan)),
        kernel("broken", 0.1, raising(RuntimeError("no compiler\nand much more"))),
        kernel("hungry", 0.1, raising(torch.OutOfMemoryError())),
        kernel("misshapen", 0.1, lambda result: result[:, :3]),
        kernel("quick", 0.8),
        kernel("quicker", 0.6, lambda result: result * 1.02),
        kernel("within the noise", 0.99, slot="attention"),
        kernel("too much on top", 0.5, lambda result: result * 1.03, slot="norms"),
        kernel("on top", 0.5, slot="compile"),
    )
    assert names(tuner) == ["quicker", "on top"]
    (choice,) = kernel_choices.remembered()
    faults = {trial.kernel: trial.fault for trial in choice.trials}
    assert faults["wrong"] == faults["too much on top"] == "it errs too much"
    assert faults["non-finite"] == "it gave a non-finite value"
    assert faults["broken"] == "it raised RuntimeError: no compiler"
    assert faults["hungry"] == "it ran out of memory"
    assert faults["misshapen"]
    assert choice.trials[-1].seconds == pytest.approx(0.3)


def test_the_choice_is_made_once_for_a_model_and_its_software(work, monkeypatch):
    work.tuner(kernel("quick"))
    work.runs.clear()
    assert names(work.tuner(kernel("quick"))) == ["quick"]
    assert not work.runs
    assert not names(work.tuner(kernel("quick", 2), form="another model"))
    monkeypatch.setattr("comfyui_version.__version__", "9.0.0")
    assert not names(work.tuner(kernel("quick", 2)))
    assert len(kernel_choices.remembered()) == 3


@pytest.mark.parametrize(
    "spoil", [lambda text: text[:40], lambda text: "[]", lambda text: text.replace(": 1,", ": 2,", 1)]
)
def test_a_damaged_or_newer_file_is_made_again(work, spoil):
    work.tuner(kernel("quick"))
    (file,) = kernel_choices.folder().glob("*.json")
    file.write_text(spoil(file.read_text()))
    assert not kernel_choices.remembered()
    assert names(work.tuner(kernel("quick"))) == ["quick"]
    assert json.loads(file.read_text())["format"] == 1


def failing_later(work, change):
    later = []
    fickle = kernel("fickle", 0.5, lambda result: change(result) if later else result)
    candidates = fickle, kernel("sound", slot="compile")
    tuner = work.tuner(*candidates)
    later.append(True)
    return tuner, candidates


@pytest.mark.parametrize("change", [lambda result: result / 0, raising(ValueError("an odd shape"))])
def test_one_that_fails_later_is_dropped_for_good_and_the_others_stay(work, change):
    tuner, candidates = failing_later(work, change)
    assert torch.equal(tuner.run(work), PLAIN)
    assert names(tuner) == names(work.tuner(*candidates)) == ["sound"]


def test_a_job_that_is_short_of_memory_goes_the_plain_way_and_the_next_does_not(work):
    tuner, candidates = failing_later(work, raising(torch.OutOfMemoryError()))
    work.runs.clear()
    assert torch.equal(tuner.run(work), PLAIN)
    tuner.run(work)
    assert work.runs == [["fickle", "sound"], [], []]
    assert names(work.tuner(*candidates)) == ["fickle", "sound"]


def test_kernels_are_not_blamed_for_what_the_plain_way_does_too(work):
    assert work.tuner(kernel("quick")).run(lambda kernels: work(kernels) / 0).isinf().all()
    with pytest.raises(KeyError):
        work.tuner(kernel("quick")).run(raising(KeyError()))
    assert names(work.tuner(kernel("quick"))) == ["quick"]


def test_the_job_goes_on_where_nothing_can_be_compared_or_stored(work, monkeypatch, tmp_path, caplog):
    tuner = Autotuner("The work", "", [kernel("quick")], torch.device("cpu"))
    tuner.settle(lambda: raising(torch.OutOfMemoryError()), no_worse_than_fp8)
    assert torch.equal(tuner.run(work), PLAIN)
    assert not kernel_choices.remembered()
    (tmp_path / "a file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "a file"))
    assert not names(work.tuner(kernel("quick")))
    assert caplog.text.count("could not be compared") == 2


def test_cancelling_is_not_held_against_a_kernel_but_a_crash_is(work):
    left_behind = {}

    def cancelled(result):
        left_behind.update({file: file.read_bytes() for file in kernel_choices.folder().glob("*.json")})
        raise InterruptProcessingException

    with pytest.raises(InterruptProcessingException):
        work.tuner(kernel("risky", 0.1, cancelled), kernel("quick"))
    assert names(work.tuner(kernel("risky", 0.1), kernel("quick"))) == ["risky"]
    for file, content in left_behind.items():  # as a process that died there would have left it
        file.write_bytes(content)
    work.runs.clear()
    assert names(work.tuner(kernel("risky", 0.1), kernel("quick"))) == ["quick"]
    assert ["risky"] not in work.runs
