"""One file to import, wherever it lies: its text in any common encoding, as a stream that can be read again."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import IO, Any, TextIO

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.files.encoding import detect_encoding
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.storing.messages import UNDECODED

_HEAD_CHARACTERS = 1 << 18
_BUFFER_BYTES = 1 << 18
_KEY = re.compile(r'(?<!\\)"([^"\\\n]{1,40})"\s{0,8}:')
_JSON_START = re.compile(r'[\ufeff\s]*+(?:(?://|```).*\n\s*+)?(?:\[\s*+)?\{\s*+"')
_UNPACKING_ERRORS = (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile)
_FINISHED = tuple(".!?。！？")

codecs.register_error("memory_pipeline.mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


@dataclass
class SourceFile:
    path: PurePath  # for a member of a zip, the zip's path and then the member's
    size: int
    open_bytes: Callable[[], IO[bytes]]
    has_sibling: Callable[[str], bool]  # whether a path relative to this file's folder exists
    siblings: Callable[[str], Iterator["SourceFile"]]  # the files that a glob, relative to that folder, finds
    options: Options
    is_named: bool = False  # the caller named this very file, and not a folder or a zip around it
    growing: bool = False  # it may be being written, so an unfinished end is waited for
    waiting: bool = field(default=False, init=False)  # an unfinished end was left unread
    damaged: bool = field(default=False, init=False)  # its compressed data broke off

    @property
    def suffix(self) -> str:
        return PurePath(self.path.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix

    @cached_property
    def encoding(self) -> str | None:
        """None if the file is not text."""
        with self._bytes() as stream:
            detected = detect_encoding(stream)
        is_media = detected is None and not self.is_named
        return None if is_media else self.options.encoding or detected

    @cached_property
    def head(self) -> str:
        """The start of the text, to recognise a format by."""
        with self.text() as text:
            return text.read(_HEAD_CHARACTERS)

    @cached_property
    def keys(self) -> frozenset[str]:
        """The JSON keys in `head`, at any depth and in lower case. A file that is not JSON has none."""
        is_json = self.suffix in (".json", ".jsonl", ".ndjson") or (
            self.suffix != ".md" and _JSON_START.match(self.head)
        )
        return frozenset(key.lower() for key in _KEY.findall(self.head) if is_json)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Every kind of line ending reads as a line feed."""
        encoding = self.encoding or "utf-8"
        with self._bytes() as stream:
            yield io.TextIOWrapper(stream, encoding, errors="memory_pipeline.mark")

    def raw_lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its ending. One over the limit is cut there, for its reader to reject."""
        with self.text() as text:
            for number, line in enumerate(iter(lambda: text.readline(limits.RECORD_CHARACTERS), ""), 1):
                if len(line) == limits.RECORD_CHARACTERS and not line.endswith("\n"):
                    while (rest := text.readline(_BUFFER_BYTES)) and not rest.endswith("\n"):
                        pass
                yield number, line

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, but for a last one that is half-written or cut off."""
        for number, line in self.raw_lines():
            if line.endswith("\n") or len(line) > limits.MESSAGE_CHARACTERS:
                yield number, line.removesuffix("\n")
            elif self.damaged or (self.growing and not line.endswith(_FINISHED)):
                self.waiting = self.growing
            else:
                yield number, line

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        try:
            with self.open_bytes() as packed:
                yield io.BufferedReader(_Metered(self, packed, _unpacking(packed)), _BUFFER_BYTES)
        except _UNPACKING_ERRORS:
            raise BadInput("the compressed data is damaged. Export or download it again") from None
        except OSError as error:
            raise BadInput(f"it can't be read: {error.strerror or 'it is damaged'}. Check the file") from None


def _unpacking(packed: IO[bytes]) -> Any:
    magic = packed.read(4)
    packed.seek(0)
    if magic == b"\x28\xb5\x2f\xfd":
        import pyarrow as pa

        return pa.CompressedInputStream(pa.PythonFile(packed, mode="r"), "zstd")
    return gzip.GzipFile(fileobj=packed) if magic.startswith(b"\x1f\x8b") else packed


class _Metered(io.RawIOBase):
    """Reports progress, ends at damage so that what came before is kept, and stops a file that unpacks without end."""

    def __init__(self, file: SourceFile, packed: IO[bytes], unpacked: Any) -> None:
        self._file, self._packed, self._unpacked = file, packed, unpacked
        self._done, self._ended = 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = b"" if self._ended else self._unpacked.read1(len(buffer))
        except _UNPACKING_ERRORS:
            chunk, self._file.damaged, self._ended = b"", True, True
        buffer[: len(chunk)] = chunk
        self._done += len(chunk)
        position = self._packed.tell()
        check_expansion(position, self._done)
        if self._file.size > 8 * _BUFFER_BYTES:
            progress.advance("Reading", position, self._file.size)
        return len(chunk)


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.FREE_EXPANSION_BYTES, packed * limits.EXPANSION):
        raise BadInput(f"it unpacks to over {limits.EXPANSION} times its size. If you trust it, unpack it yourself")
