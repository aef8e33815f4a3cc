"""A disk that is full, or would be, in plain words."""

import errno
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def writing_to(folder: Path, remedy: str = "Free some space there") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise UserError(f"The disk that holds {folder} is full. {remedy}, and run the job again.") from None


def check_room(needs: Iterable[tuple[Path, float]]) -> None:
    """Each is a folder, which may not be there yet, and the bytes that it will gain. Those on one disk add up."""
    by_disk: dict[int, list[tuple[Path, float]]] = defaultdict(list)
    for folder, size in needs:
        there = nearest_existing(folder)
        by_disk[there.stat().st_dev].append((there, size))
    for sharing in by_disk.values():
        folder, _ = max(sharing, key=lambda need: need[1])
        needed = sum(size for _, size in sharing)
        free = shutil.disk_usage(folder).free
        if needed > free:
            raise UserError(
                f"The outputs and the cache need about {_in_words(needed)} on the disk that holds {folder}, which has "
                f"{_in_words(free)} free. Free some space, as with `boomvvt cache --clear-all`, or write elsewhere."
            )


def nearest_existing(folder: Path) -> Path:
    """It, or the folder above that it would be made in."""
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def _in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
