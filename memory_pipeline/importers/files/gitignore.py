"""Leaves out of an import what a `.gitignore` in the folder or zip names."""

import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath
from typing import IO, Any

from pathspec import GitIgnoreSpec

from memory_pipeline.errors import BadInput

GITIGNORE = ".gitignore"
_MOST_BYTES = 1 << 18


class Ignored:
    """The `.gitignore` files met so far. As in git, the nearest one that has a word on a path decides."""

    def __init__(self) -> None:
        self._specs: dict[PurePath, GitIgnoreSpec] = {}

    def learn(self, folder: PurePath, open_bytes: Callable[[], IO[bytes]]) -> None:
        patterns: list[Any] = []
        with suppress(OSError, BadInput, zipfile.BadZipFile, zlib.error), open_bytes() as stream:
            for line in stream.read(_MOST_BYTES).decode("utf-8-sig", "replace").splitlines():
                with suppress(ValueError, re.error):  # git passes over a bad line too
                    patterns += GitIgnoreSpec.from_lines([line]).patterns
        self._specs[folder] = GitIgnoreSpec(patterns)

    def has(self, path: PurePath, *, is_folder: bool = False) -> bool:
        for folder in path.parents if self._specs else ():
            if spec := self._specs.get(folder):
                verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
                if verdict is not None:
                    return verdict
        return False
