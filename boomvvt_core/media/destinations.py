"""Checks on a path that is to be written, so that no long job ends in a refusal or a loss."""

import os
from pathlib import Path

from ..errors import UserError
from .marks import read_mark


def is_master(output: Path) -> bool:
    return output.suffix.lower() == ".mov"


def check_video_path(output: Path, may_be_master: bool = False) -> None:
    if output.is_dir() or not (output.suffix.lower() == ".mp4" or (may_be_master and is_master(output))):
        endings = ".mp4, or in .mov for ProRes" if may_be_master else ".mp4"
        raise UserError(f"Cannot write {output}: it is a video. Choose a file name that ends in {endings}.")
    check_parent(output)


def check_not_an_input(output: Path, inputs: list[Path]) -> None:
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise UserError(f"{output} is one of the inputs, and would be overwritten. Choose another name.")


def check_replaceable(output: Path, overwrite: bool = False) -> None:
    """An empty file, such as a program makes to reserve a name, holds nothing to lose."""
    if not overwrite and output.is_file() and output.stat().st_size and not read_mark(output).is_own:
        raise UserError(
            f"{output} is there, and is not marked as a file that BooM-VVT wrote. "
            "Move it, choose another name, or replace it with --overwrite."
        )


def check_parent(output: Path) -> None:
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise UserError(f"Cannot write {output}: its folder is missing or read-only. Choose another.")
