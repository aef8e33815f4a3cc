"""A run's clips and photos, each opened and checked once however many jobs name it."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

from ..cache.keys import content_key, key_of
from ..config import TryOnConfig
from ..errors import UserError
from ..media.clip import Clip, index_clip, open_clip
from ..media.writer import check_writable
from ..pipeline.job_inputs import as_clip, check_inputs
from ..pipeline.rehearsal import Files, writers_of, written_clip
from .requests import Fitting


class Inputs:
    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def clip(self, fitting: Fitting) -> Clip:
        return self.part(fitting.clip, fitting.config)

    def part(self, path: Path, config: TryOnConfig) -> Clip:
        read = index_clip if config.has_part else open_clip
        whole = self._once((read, path), partial(read, str(path)))
        return self._once((as_clip, path, config.start, config.end), partial(as_clip, whole, config))

    def keys(self, clip: Path) -> tuple[str, str]:
        """Version 1 of the label knew a large clip by the second."""
        return self._once((content_key, clip), lambda: (content_key(clip), key_of(clip)))

    def check_photos(self, fitting: Fitting) -> None:
        self._once((fitting.garment.front, fitting.garment.back), lambda: bool(fitting.read_garment()))

    def check(self, fitting: Fitting, files: Files) -> None:
        """All but its own photos."""
        config = fitting.config
        clip = self.clip(fitting)
        self._once((fitting.analysis, config.keep, config.over), partial(check_inputs, clip, config))
        written = written_clip(clip, config)
        for as_master in writers_of(files):
            self._once((fitting.clip, written.span, as_master), partial(check_writable, written, as_master))

    def _once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        if key not in self._known:
            try:
                self._known[key] = work()
            except UserError as why:
                self._known[key] = why
        if isinstance(self._known[key], UserError):
            raise UserError(str(self._known[key]))
        return self._known[key]
