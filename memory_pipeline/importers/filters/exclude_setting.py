"""What `importing.exclude` leaves out."""

import os
import re
from collections.abc import Sequence
from fnmatch import translate


class Exclusions:
    """Each pattern is a glob, in any letter case. It may name a folder or a file, a project, or a conversation."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = tuple(pattern.strip() for pattern in patterns if pattern.strip(" /\\"))
        self._names = _any_of([*map(translate, self.patterns), *(rf"{re.escape(each)}\Z" for each in self.patterns)])
        self._paths = _any_of([translate(f"{path}/*") for pattern in self.patterns for path in _as_paths(pattern)])

    def has_path(self, path: object) -> bool:
        return bool(self.patterns and path and self._paths.match(f"/{_posix(str(path))}/"))

    def has_name(self, *names: object) -> bool:
        return bool(self.patterns) and any(self._names.match(str(name)) for name in names if name)


def _as_paths(pattern: str) -> set[str]:
    """A relative pattern matches at any depth."""
    path = os.path.expanduser(pattern)  # noqa: PTH111  (it never raises)
    if not os.path.isabs(path) or "\0" in path:  # noqa: PTH117
        return {f"*/{_posix(path).removeprefix('./').removeprefix('**/')}"}
    return {f"/{_posix(path)}", f"/{_posix(os.path.realpath(path))}"}


def _posix(path: str) -> str:
    return path.replace("\\", "/").strip("/")


def _any_of(expressions: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(expressions), re.IGNORECASE)
