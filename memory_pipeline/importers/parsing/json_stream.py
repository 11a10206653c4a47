"""Reads JSON of any size one record at a time, and finds the next record after a damaged one."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, TextIO

import orjson

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import NEW_GROUP, Rejected
from memory_pipeline.importers.files import SourceFile

Record = tuple[str, Any]  # a place and its value
_CHUNK = 1 << 16
_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_LONGEST_OPENING = 300
_FIRST_KEY = re.compile(r'\{\s{0,200}"[^"\\]{1,80}"')
_PREAMBLE = re.compile(r"\A(?:[\ufeff\s]++|(?:#|//|```).*+)*+")
_TOO_DEEP = "it is nested too deeply to read. Flatten or remove it"
_CUT_SHORT = "the JSON ends in the middle of a record. Export or download the file again"


class Damage(ValueError):
    """The JSON at the cursor can't be read."""


class Cursor:
    """A place in a JSON text. Walk into the big containers with `members` and `elements`, and take the rest whole."""

    def __init__(self, text: TextIO) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self._line, self._counted_to = 1, 0
        self._failures = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted_to, self._at)
        self._counted_to = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = found.start()
        return found[0]

    def start(self) -> str:
        """Like `peek`, between top-level values, where a comment or the code fence of a pasted file may stand."""
        while (character := self.peek()) in ("/", "#", "`"):
            while (end := self._buffer.find("\n", self._at)) < 0 and self._fill():
                pass
            self._at = end if end >= 0 else len(self._buffer)
        return character

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 10
                if not (ran_out and self._fill()):
                    raise self._damage(_CUT_SHORT if ran_out else _invalid(error)) from None
            except (RecursionError, ValueError):
                raise self._damage(_TOO_DEEP) from None
            else:
                if end < len(self._buffer) - 2 or not self._fill():  # a number may go on in the next chunk
                    self._at = end
                    return value

    def members(self) -> Iterator[str]:
        """An object's keys. The caller takes each one's value before asking for the next."""
        for _ in self._inside("{", "}"):
            key = self.value()
            self._expect(":")
            yield str(key)

    def elements(self) -> Iterator[None]:
        """Stops before each element of an array, for the caller to take it."""
        return self._inside("[", "]")

    def records(self, marker: str | None = None) -> Iterator[Record | Rejected]:
        """An array's elements. After damage, reading goes on at the next object that starts alike and has `marker`."""
        opening = None
        for number, _ in enumerate(self.elements(), 1):
            place = f"record {number}" if self.line == 1 else f"line {self.line}"
            opening = opening or self._opening()
            try:
                value = self.value()
            except Damage as damage:
                if str(damage) == _CUT_SHORT or opening is None:
                    raise
                yield Rejected(place, str(damage))
                if not self._recover(opening, marker):
                    self._buffer, self._at, self._counted_to = "]", 0, 0
            else:
                yield place, value

    def _opening(self) -> str | None:
        """How the object at the cursor starts, up to its first key."""
        while len(self._buffer) - self._at < _LONGEST_OPENING and self._fill():
            pass
        found = _FIRST_KEY.match(self._buffer, self._at)
        return found[0] if found else None

    def _recover(self, opening: str, marker: str | None) -> bool:
        self._at += 1
        while True:
            start = self._buffer.find(opening, self._at)
            if start < 0:
                self._at = max(self._at, len(self._buffer) - len(opening))
                if not self._fill():
                    return False
                continue
            self._at = start
            line = self.line
            try:
                found = marker is None or marker in self.value()
            except Damage:
                found = False
            # Reading may have moved the buffer, but it always keeps the place where the line was last counted.
            self._at, self._line = self._counted_to + (not found), line
            if found:
                return True

    def _inside(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while (character := self.peek()) != closing:
            if not character:
                raise Damage(_CUT_SHORT)
            if character == ",":
                self._at += 1
            else:
                yield
        self._at += 1

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise Damage(f"it is not valid JSON (expecting {character!r}). Mend it" if found else _CUT_SHORT)
        self._at += 1

    def _damage(self, reason: str) -> Damage:
        self._failures += 1
        if self._failures > limits.DAMAGED_RECORDS:
            raise BadInput(f"line {self.line}: over {limits.DAMAGED_RECORDS:,} records are damaged. Export it again")
        return Damage(reason)

    def _fill(self) -> bool:
        """Drop what has been read and at least double the rest, so that retrying a long value stays linear."""
        held = len(self._buffer) - self._at
        if held >= limits.RECORD_CHARACTERS:
            raise BadInput(f"line {self.line}: a record is over the limit of {held:,} characters. Split or remove it")
        more = self._text.read(min(max(_CHUNK, 2 * held), limits.RECORD_CHARACTERS - held))
        if more:
            self._line = self.line
            self._buffer, self._at, self._counted_to = self._buffer[self._at :] + more, 0, 0
        return bool(more)


def json_lines(file: SourceFile) -> Iterator[Record | Rejected]:
    for number, line in file.raw_lines():
        try:
            yield f"line {number}", orjson.loads(line)
        except orjson.JSONDecodeError:
            # The slower parser also takes NaN, raw tabs and halves of surrogate pairs, and explains itself.
            if not (record := line.strip("\ufeff\x1a\x00, \t\n")) or record.startswith(("#", "//", "```")):
                continue
            try:
                yield f"line {number}", _DECODER.decode(record)
            except (RecursionError, ValueError) as error:
                if len(line) == limits.RECORD_CHARACTERS:
                    yield Rejected(f"line {number}", f"it is over the limit of {len(line):,} characters. Split it")
                elif file.growing and not line.endswith("\n"):
                    file.waiting = True
                else:
                    reason = _invalid(error) if isinstance(error, json.JSONDecodeError) else _TOO_DEEP
                    yield Rejected(f"line {number}", reason)


def json_records(
    file: SourceFile, marker: str | None = None, *, under: tuple[str, ...] = (), mark_groups: bool = False
) -> Iterator[Record | Rejected]:
    """The records of JSON Lines, of an array, or of objects one after another.

    An object with an array `under` one of these keys stands for that array's records. With `mark_groups`, a record
    whose value is `NEW_GROUP` comes before them.
    """
    for record in json_lines(file) if is_json_lines(file) else _streamed(file, marker, under):
        for inner in _unwrapped(record, under) if under else (record,):
            if mark_groups or isinstance(inner, Rejected) or inner[1] is not NEW_GROUP:
                yield inner


def _streamed(file: SourceFile, marker: str | None, under: tuple[str, ...]) -> Iterator[Record | Rejected]:
    with file.text() as text:
        cursor = Cursor(text)
        try:
            while start := cursor.start():
                place, rest, wraps = f"line {cursor.line}", {}, start == "["
                if wraps:
                    yield place, NEW_GROUP
                    yield from cursor.records(marker)
                    continue
                for key in cursor.members():
                    if key.lower() in under and cursor.peek() == "[" and "text" not in rest:
                        wraps = True
                        yield place, NEW_GROUP
                        yield from cursor.records(marker)
                    else:
                        rest[key] = cursor.value()
                if not wraps:
                    yield place, rest
        except Damage as damage:
            yield from report_damage(file, cursor, damage)


def report_damage(file: SourceFile, cursor: Cursor, damage: Damage) -> Iterator[Rejected]:
    if file.growing and str(damage) == _CUT_SHORT:
        file.waiting = True
    else:
        yield Rejected(f"line {cursor.line}", f"{damage}. Nothing after it was read")


def is_json_lines(file: SourceFile) -> bool:
    """Whether one of the first lines is a whole object, in a file that is no array."""
    first, *others = _PREAMBLE.sub("", file.head).split("\n", 20)[:20]
    if re.match(r"\[\s*[{\[]", first) or first.rstrip().endswith(("[", "{")):
        return False
    if not others:  # too long to tell, or not finished
        return file.suffix in (".jsonl", ".ndjson")
    return any(line.startswith("{") and line.rstrip(", \t").endswith("}") for line in (first, *others))


def _unwrapped(record: Record | Rejected, under: tuple[str, ...]) -> Iterable[Record | Rejected]:
    if isinstance(record, tuple) and isinstance(fields := record[1], dict) and "text" not in fields:
        for key, inner in fields.items():
            if key.lower() in under and isinstance(inner, list):
                places = (f"{record[0]}, record {number}" for number in count(1))
                return [(record[0], NEW_GROUP), *zip(places, inner, strict=False)]
    return (record,)


def _invalid(error: json.JSONDecodeError) -> str:
    return f"it is not valid JSON ({error.msg.removesuffix(' at').lower()}). Mend or remove it"
