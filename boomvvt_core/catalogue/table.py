"""The rows of a CSV file, as a spreadsheet saves it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..messages import LOG, listed

DELIMITERS = ",;\t|"
MOST_ROWS = 10_000
MOST_MEGABYTES = 20
ABOVE_THE_HEADER = 50  # rows


@dataclass(frozen=True)
class Row:
    number: int  # as the spreadsheet shows it
    cells: dict[str, str]  # those that are not empty, by column
    fault: str = ""


def read_table(path: Path, columns: Mapping[str, str], required: tuple[str, ...]) -> list[Row]:
    """`columns` gives the column for each heading. The header is the first row that has the `required` ones."""
    text = _read_text(path).replace("\0", "\N{REPLACEMENT CHARACTER}")  # which no path may hold
    delimiter, above, headings = _find_header(path, text, columns, required)
    header = [columns.get(_plain(heading)) for heading in headings]
    _check_header(path, headings, header, columns)
    rows = []
    number = 0
    try:
        for number, cells in enumerate(_records(text, delimiter, strict=True), 1):
            named = {column: cell for column, cell in zip(header, cells, strict=False) if column and cell}
            if number <= above + 1 or cells == headings or not named:
                continue
            spills = any(cells[len(headings) :])
            fault = f"It has more cells than the header. Put quotes round text with a '{delimiter}'." if spills else ""
            rows.append(Row(number, named, fault))
            if len(rows) > MOST_ROWS:
                raise UserError(f"{path.name} has more rows than the limit of {MOST_ROWS}. Split it.")
    except csv.Error as error:
        raise UserError(f"{path.name}, row {number + 1}: {error}. See that its quotes are closed.") from None
    return rows


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_MEGABYTES * 1e6:
            raise UserError(f"{path.name} is larger than {MOST_MEGABYTES} MB, the limit for a list. Name a .csv file.")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))  # any form of Unicode
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f'{path.name} is not UTF-8 text, in line {line}. Save it as "CSV UTF-8".') from None


def _records(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    for cells in csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in cells]


def _find_header(
    path: Path, text: str, columns: Mapping[str, str], required: tuple[str, ...]
) -> tuple[str, int, list[str]]:
    """The delimiter, the number of rows above the header, and its headings."""
    for delimiter in DELIMITERS:
        for above, cells in enumerate(islice(_records(text[: csv.field_size_limit()], delimiter), ABOVE_THE_HEADER)):
            if set(required) <= {columns.get(_plain(cell)) for cell in cells}:
                return delimiter, above, cells
    raise UserError(f"{path.name} has no header with the columns {listed(required)}. Add it, and save the list as CSV.")


def _check_header(path: Path, headings: list[str], header: list[str | None], columns: Mapping[str, str]) -> None:
    """A shop's own columns are passed over, but a misspelt one would silently lose its cells."""
    unknown = [heading for heading, column in zip(headings, header, strict=True) if heading and not column]
    for column in set(columns.values()):
        if header.count(column) > 1:
            raise UserError(f"{path.name} has two columns for `{column}`. Remove or rename one.")
    for heading in unknown:
        for meant in get_close_matches(_plain(heading), columns, 1, 0.8):
            if columns[meant] not in header:
                raise UserError(f"{path.name} has a column '{heading}'. Call it '{meant}', or something less like it.")
    if unknown:
        LOG.info("These columns are not used: %s.", listed(unknown))


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))
