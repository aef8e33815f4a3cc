"""Choosing faster kernels on the user's own card, and giving them up when they fail.

It knows no network. The caller hands it a function that runs a piece of real work under any choice of kernels.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..messages import LOG, listed
from . import kernel_choices
from .kernel_choices import Trial

REPEATS = 3
CRASHED = "the process ended while it was tried"
OUT_OF_MEMORY = "it ran out of memory"
SMALLEST_MODEL = 2**27  # bytes. Timing a smaller one would take longer than its jobs do


@dataclass(frozen=True)
class Kernel:
    name: str
    slot: str  # the work that it takes over. At most one kernel is used for each
    function: Any
    least_gain: float = 0.03  # of the time; less could be noise


Kernels = tuple[Kernel, ...]
Sample = Callable[[Kernels], Any]  # real work, which can be run again and again
Judge = Callable[[Any], float]  # from what a sample gave, to its error as a share of the limit
Result = TypeVar("Result")


class NotFiniteError(ArithmeticError):
    pass


def is_worth_tuning(patcher: Any) -> bool:
    return patcher.load_device.type == "cuda" and patcher.model_size() >= SMALLEST_MODEL


class Autotuner:
    """For one piece of work on one card. `form` is whatever else may change the winner, as plain values."""

    def __init__(
        self, work: str, form: Any, candidates: Sequence[Kernel], device: torch.device, software: str = ""
    ) -> None:
        self.candidates = candidates
        self.device = device
        self.choice = kernel_choices.blank(work, [form, [kernel.name for kernel in candidates]], device, software)
        self.kernels: Kernels = ()

    def settle(self, take_sample: Callable[[], Sample], judge_of: Callable[[Sample], Judge]) -> None:
        """Recall the choice, or else make it."""
        if not self.candidates:
            return
        try:
            with kernel_choices.lock(self.choice):  # another process waits, and then uses the same kernels
                self.choice = kernel_choices.recall(self.choice)
                if not self.choice.finished:
                    LOG.info("%s: timing faster kernels, once for this card.", self.choice.work)
                    self._choose(take_sample(), judge_of)
        except Exception as error:  # no job is lost for the sake of its speed
            LOG.warning("%s: faster kernels could not be compared (%s).", self.choice.work, _fault(error))
            return
        self.kernels = tuple(kernel for kernel in self.candidates if kernel.name in self.choice.kernels)
        LOG.info("%s", self.choice.summary)

    def run(self, work: Callable[[Kernels], Result]) -> Result:
        """Under the chosen kernels. If they fail, again without each in turn, and at last the plain way."""
        chosen = self.kernels
        if not chosen:
            return work(())
        result, fault = _attempt(work, chosen)
        if result is not None:
            return result
        may_blame_one = len(chosen) > 1 and fault != OUT_OF_MEMORY
        for suspect in reversed(chosen) if may_blame_one else ():
            result, _ = _attempt(work, tuple(kernel for kernel in chosen if kernel is not suspect))
            if result is not None:
                self._drop((suspect,), fault, for_good=True)
                return result
        result = work(())
        # Memory may be short for this job alone, and kernels are not to blame for what the plain way does too.
        self._drop(chosen, fault, for_good=fault != OUT_OF_MEMORY and is_finite(result))
        return result

    def _drop(self, failed: Kernels, fault: str, for_good: bool) -> None:
        names = [kernel.name for kernel in failed]
        LOG.warning("%s goes on without %s, since %s.", self.choice.work, listed(names), fault)
        self.kernels = tuple(kernel for kernel in self.kernels if kernel not in failed)
        if for_good:
            self.choice = self.choice.without(names, f"in a later job {fault}")
            kernel_choices.remember(self.choice)

    def _choose(self, sample: Sample, judge_of: Callable[[Sample], Judge]) -> None:
        """Slot by slot, each candidate on top of the winners so far."""
        crashed = {trial.kernel: trial for trial in self.choice.trials if trial.fault == CRASHED}
        plain_seconds = self._seconds(sample, ())
        judge = judge_of(sample)
        trials = dict(crashed)
        chosen: Kernels = ()
        seconds = plain_seconds
        for _, rivals in groupby(self.candidates, lambda kernel: kernel.slot):
            winners = {}
            for kernel in (kernel for kernel in rivals if kernel.name not in crashed):
                with kernel_choices.in_case_of_a_crash(self.choice, Trial(kernel.name, fault=CRASHED)):
                    trial = trials[kernel.name] = self._trial(sample, (*chosen, kernel), judge)
                    self._now()  # raises if the kernel has left the card unusable
                if trial.seconds is not None and trial.seconds <= seconds * (1 - kernel.least_gain):
                    winners[trial.seconds] = kernel
            if winners:
                seconds = min(winners)
                chosen += (winners[seconds],)
        names = [kernel.name for kernel in chosen]
        self.choice = replace(self.choice, kernels=names, trials=list(trials.values()), plain_seconds=plain_seconds)
        kernel_choices.remember(self.choice)

    def _trial(self, sample: Sample, kernels: Kernels, judge: Judge) -> Trial:
        name = kernels[-1].name
        try:
            error = judge(sample(kernels))
            if error > 1:
                return Trial(name, error=error, fault="it errs too much")
            return Trial(name, self._seconds(sample, kernels), error)
        except Exception as why:  # a compiler or a driver may raise anything
            return Trial(name, fault=_fault(why))

    def _seconds(self, sample: Sample, kernels: Kernels) -> float:
        """The least of a few runs, since the first may load weights or compile."""
        seconds = []
        for _ in range(REPEATS):
            start = self._now()
            sample(kernels)
            seconds.append(self._now() - start)
        return min(seconds)

    def _now(self) -> float:
        torch.get_device_module(self.device).synchronize(self.device)
        return time.perf_counter()


def _attempt(work: Callable[[Kernels], Result], kernels: Kernels) -> tuple[Result | None, str]:
    """The result, or else the fault. The error itself is let go, since it holds the failed run's tensors."""
    try:
        result = work(kernels)
        if not is_finite(result):
            raise NotFiniteError
    except Exception as error:
        return None, _fault(error)
    return result, ""


def is_finite(result: Any) -> bool:
    """Work that gives no tensor raises NotFiniteError itself."""
    return not isinstance(result, Tensor) or all(extreme.isfinite() for extreme in result.aminmax())  # with no copy


def _fault(error: Exception) -> str:
    if isinstance(error, NotFiniteError):
        return "it gave a non-finite value"
    if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error).lower():
        return OUT_OF_MEMORY
    first_line = str(error).strip().partition("\n")[0]
    return f"it raised {type(error).__name__}: {first_line[:160]}"
