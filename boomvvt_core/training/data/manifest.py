"""JSON Lines manifests. Paths within the manifest's folder are stored relative to it, so a set can be moved."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, ValidationError, field_validator
from pydantic_core.core_schema import SerializationInfo, ValidationInfo

from ...errors import UserError

FORMAT_VERSION = 1
SAMPLED_BYTES = 2**16


def _located(path: Path, info: ValidationInfo) -> Path:
    if info.context is None:
        return path.absolute()
    return info.context / Path(str(path).replace("\\", "/")).expanduser()


def _stored(path: Path, info: SerializationInfo) -> str:
    if info.context is not None:
        return _as_stored(path, info.context)
    try:
        return digest_of(path)
    except UserError:
        return "unreadable"  # whatever needs the file will say why


def _as_stored(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


# Read and written with the folder as the context. Dumped without one, a file stands for its content.
File = Annotated[Path, AfterValidator(_located), PlainSerializer(_stored)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    version: int = FORMAT_VERSION

    @field_validator("version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError("it was made by a newer BooM-VVT, so update the pack")
        return version


class Record(Strict):
    id: str


Kind = TypeVar("Kind", bound=Record)


def paths_in(value: Any, folder: Path) -> list[str]:
    """Every file that a record names, as a manifest in `folder` has it."""
    if isinstance(value, Path):
        return [_as_stored(value, folder.absolute())]
    parts = dict(value).values() if isinstance(value, BaseModel) else value if isinstance(value, list | tuple) else ()
    return [path for part in parts for path in paths_in(part, folder)]


def digest_of(path: Path) -> str:
    """The size and both ends of a file: quick on any size, and the same for a copy."""
    try:
        with path.open("rb") as file:
            head = file.read(SAMPLED_BYTES)
            size = file.seek(0, io.SEEK_END)
            file.seek(max(size - SAMPLED_BYTES, 0))
            return f"{size}-{hashlib.sha256(head + file.read()).hexdigest()}"
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}.") from None


def faults_of(error: ValidationError) -> str:
    def fault(detail: Any) -> str:
        place = ".".join(map(str, detail["loc"]))
        if detail["type"] == "extra_forbidden":
            return f"unknown key '{place}'"
        return f"{place}: {detail['msg']}" if place else detail["msg"]

    return "; ".join(map(fault, error.errors()))


def read_text(path: Path, remedy: str = "Check the path.") -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. {remedy}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_manifest(path: Path, kind: type[Kind], remedy: str = "Check the path.") -> list[Kind]:
    records = []
    for number, line in enumerate(read_text(path, remedy).split("\n"), 1):
        if line.strip():
            try:
                records.append(kind.model_validate_json(line, context=path.absolute().parent))
            except ValidationError as error:
                raise UserError(f"{path}, line {number}: {faults_of(error)}. Each line is one JSON object.") from None
    if repeated := [name for name, count in Counter(record.id for record in records).items() if count > 1]:
        raise UserError(f"{path} has the id '{repeated[0]}' more than once. Give each line its own.")
    return records


def as_lines(records: Iterable[Record], folder: Path) -> str:
    return "".join(record.model_dump_json(context=folder.absolute(), exclude_none=True) + "\n" for record in records)
