"""Names the project that a working directory belongs to."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the hook on every prompt loads this file
    from memory_pipeline.importers.options import Options

# Where tools put a repository's worktrees. What is left after the replacement ends in the repository's name.
_WORKTREES = [
    (re.compile(r"/\.codex/worktrees/[^/]+/([^/]+).*"), r"/\1"),
    (re.compile(r"/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+).*"), r"/\1"),
    (re.compile(r"(?:/\.claude/|/\.git/|/\.|[/._-])worktrees/.*"), ""),
]
_HOME = re.compile(r"(?:[A-Za-z]:|/mnt/[a-z])?(?:/(?:home|Users)/[^/]+|/root)?")
# Folders that lie inside a repository. `src` also holds repositories, but then it is at the top of a home.
_INNER = {"src", "lib", "packages", "apps", "services", "crates", "frontend", "backend", "tests", "docs", "scripts"}
_HOLDERS = {"go", "usr", "local", "opt", "var", "tmp", "code", "dev", "git", "repos", "work", "workspace", "projects"}


class Workplace:
    """Follows a transcript's working directory. Moving into a sub-folder stays in the project."""

    def __init__(self, options: "Options") -> None:
        self._options = options
        self._folder = self._project = ""

    def project(self, folder: str | None, remote: str | None = None) -> str | None:
        stays = folder == self._folder or (self._project and folder and _is_within(folder, self._folder))
        if folder and not stays:
            self._folder, self._project = folder, project_of(folder, self._options.project_aliases, remote) or ""
        return self._options.project or self._project or None


def project_of(folder: str, aliases: Mapping[str, str], remote: str | None = None) -> str | None:
    """The repository's name, the same for its worktrees and sub-folders. A home directory is no project."""
    folder = _posix(folder)
    named = [path for path in aliases if "/" in _posix(path) and _is_within(folder, _from_home(path))]
    if named:
        return aliases[max(named, key=len)]
    root = _repository_on_disk(folder)
    if root is None and remote:
        root = re.split(r"[/:]", _posix(remote))[-1].removesuffix(".git")
    root = root or _repository_by_name(folder)
    name = None if _HOME.fullmatch(root) else PurePosixPath(root).name
    return aliases.get(name, name) if name else None


def _is_within(folder: str, outer: str) -> bool:
    return f"{_posix(folder)}/".startswith(f"{_posix(outer)}/")


def _repository_on_disk(folder: str) -> str | None:
    if not folder.startswith("/") or folder.startswith("//"):  # never a path on another machine
        return None
    with suppress(OSError, ValueError):
        for candidate in (Path(folder), *Path(folder).parents):
            marker = candidate / ".git"
            if _HOME.fullmatch(_posix(str(candidate))):
                break
            if marker.is_dir():
                return candidate.as_posix()
            if marker.is_file():
                main, is_worktree, _ = marker.read_text("utf-8").removeprefix("gitdir: ").partition(".git/worktrees/")
                return (candidate / main).resolve().as_posix() if is_worktree else candidate.as_posix()
    return None


def _repository_by_name(folder: str) -> str:
    for pattern, replacement in _WORKTREES:
        if pattern.search(folder):
            return pattern.sub(replacement, folder)
    parts = folder.split("/")
    for depth in range(2, len(parts)):
        outer = "/".join(parts[:depth])
        if parts[depth] in _INNER and parts[depth - 1].lower() not in _HOLDERS and not _HOME.fullmatch(outer):
            return outer
    return folder


def _from_home(path: str) -> str:
    return f"{Path.home()}{path[1:]}" if path.startswith("~/") else path


def _posix(path: str) -> str:
    return path[:1000].replace("\\", "/").rstrip("/")
