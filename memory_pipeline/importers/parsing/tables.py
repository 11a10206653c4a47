"""Reads a CSV file's rows, whatever its separator and however many title lines stand above its header."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import Rejected
from memory_pipeline.importers.files import SourceFile

_TITLE_LINES = 30
_LONGEST_HEADER = 20_000
_SEPARATORS = ",;\t|，"
_VALUE = re.compile(r"\d[\d :./T-]*")
_NO_SEPARATOR = "\x1f"  # in a table of one column, a comma is just a comma


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(file: SourceFile, fit: Callable[[list[str]], int]) -> Header | None:
    """The line that `fit` finds the most known columns in, among the first ones."""
    headers = [
        Header(number, separator, [name.strip('\ufeff \t"') for name in next(csv.reader([line], delimiter=separator))])
        for number, line in enumerate(file.head.split("\n", _TITLE_LINES)[:_TITLE_LINES], 1)
        for separator in _NO_SEPARATOR + _SEPARATORS
        if 0 < len(line) < _LONGEST_HEADER and (separator in line or separator == _NO_SEPARATOR)
    ]
    # A line with a number or a date in it is a row, even if one of its cells says "text".
    fitting = [header for header in headers if fit(header.names) and not any(map(_VALUE.fullmatch, header.names))]
    return max(fitting, key=lambda h: fit(h.names), default=None)


def table_rows(file: SourceFile, header: Header | None) -> Iterator[tuple[str, dict[str, str]] | Rejected]:
    if header is None:
        raise BadInput("no header names a `text` column. Add one, or name the column with --field text=NAME")
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MESSAGE_CHARACTERS))
    width = len(header.names)
    for number, row in _cells(file, header):
        place, cells = f"line {number}", [cell.strip().lstrip("\ufeff") for cell in row or ()]
        if row is None:
            yield Rejected(place, "a quotation mark is not closed, or a cell is too long. Close it, or split the cell")
        elif any(cells[width:]):
            yield Rejected(place, "it has more cells than the header. Put quotation marks around its text")
        elif any(cells) and cells != header.names and cells != ["```"]:
            yield place, dict(zip(header.names, cells + [""] * (width - len(cells)), strict=False))


def _cells(file: SourceFile, header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """None for a damaged row. The lines that its open quotation mark swallowed are read again, once."""
    lines = (line for line in file.lines() if line[0] > header.line)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    reread_to = 0

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield f"{line[1]}\n"

    def parse(text: Iterator[str], *, strict: bool) -> Iterator[list[str]]:
        return csv.reader(text, delimiter=header.separator, skipinitialspace=True, strict=strict)

    while True:
        try:
            for cells in parse(feed(), strict=True):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error as error:
            number, line = taken[0]
            if file.growing and "end of data" in str(error):
                file.waiting = True
                return
            # Spaces or words after a closed quotation mark are untidy, but nothing is in doubt.
            untidy = len(taken) == 1 and line.count('"') % 2 == 0 and len(line) < limits.MESSAGE_CHARACTERS
            yield number, next(parse(iter([line]), strict=False)) if untidy else None
            if number > reread_to:
                reread_to = taken[-1][0]
                again.extendleft(reversed(taken[1:]))
            taken.clear()
