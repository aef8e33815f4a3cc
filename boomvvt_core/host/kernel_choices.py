"""The kernels that were chosen, in one file for each card, piece of work and set of software."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

import torch
from filelock import FileLock

from ..cache.keys import key_of
from ..media.atomic import write_atomically
from ..messages import listed
from . import startup

FORMAT = 1
PACKAGES = "torch", "comfy-kitchen", "triton", "triton-windows", "xformers", "sageattention"


@dataclass(frozen=True)
class Trial:
    """Of one kernel, on top of the winners of the earlier slots."""

    kernel: str
    seconds: float | None = None
    error: float | None = None  # as a share of the limit
    fault: str = ""


@dataclass(frozen=True)
class Choice:
    key: str
    work: str
    card: str
    software: str
    plain_seconds: float | None = None
    kernels: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.plain_seconds is not None

    @property
    def summary(self) -> str:
        return f"{self.work} on {self.card}: {listed(self.kernels) or 'the plain kernels'}."

    def without(self, names: list[str], fault: str) -> Self:
        trials = [replace(trial, fault=fault) if trial.kernel in names else trial for trial in self.trials]
        return replace(self, kernels=[name for name in self.kernels if name not in names], trials=trials)


def folder() -> Path:
    return startup.config_folder() / "kernels"


def software() -> str:
    import comfyui_version

    versions = [f"ComfyUI {comfyui_version.__version__}"]
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    if torch.version.cuda:
        versions.append(f"CUDA {torch.version.cuda}")
    return listed(versions)


def blank(work: str, form: Any, device: torch.device, versions: str = "") -> Choice:
    """`versions` are of the software that does the work, if that is not ComfyUI's."""
    card = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    versions = versions or software()
    return Choice(key_of(FORMAT, work, form, card, versions), work, card, versions)


def recall(choice: Choice) -> Choice:
    """As it was stored, or else as it is."""
    return _read(_file_of(choice)) or choice


def remembered() -> list[Choice]:
    choices = filter(None, map(_read, folder().glob("*.json")))
    return sorted(choices, key=lambda choice: (choice.card, choice.work))


def remember(choice: Choice) -> None:
    with suppress(OSError):  # it is then made again next time
        write_atomically(_file_of(choice), json.dumps({"format": FORMAT, **asdict(choice)}, indent=1).encode())


def lock(choice: Choice) -> FileLock:
    folder().mkdir(parents=True, exist_ok=True)
    return FileLock(_file_of(choice).with_suffix(".lock"))


@contextmanager
def in_case_of_a_crash(choice: Choice, verdict: Trial) -> Iterator[None]:
    """A kernel can take the whole process down. The next one finds this verdict, and does not try it again."""
    remember(replace(choice, trials=[*choice.trials, verdict]))
    try:
        yield
    except BaseException as ending:
        if not isinstance(ending, Exception):  # the user has cancelled
            remember(choice)
        raise
    remember(choice)


def _file_of(choice: Choice) -> Path:
    return folder() / f"{choice.key}.json"


def _read(path: Path) -> Choice | None:
    """None if it is missing, damaged or of another format: a choice can always be made again."""
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored.pop("format") == FORMAT:
            return Choice(**stored | {"trials": [Trial(**trial) for trial in stored["trials"]]})
    return None
