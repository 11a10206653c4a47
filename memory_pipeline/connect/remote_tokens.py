"""The tokens that `connect --url` was given. They stay in the home, so that no agent's settings hold one."""

import json
from pathlib import Path

from memory_pipeline.errors import BadInput

_FILE = "remotes.json"


def keep_token(home: Path, url: str, space: str, token: str) -> None:
    tokens = _tokens(home) | {f"{url} {space}": token}
    (home / _FILE).touch(mode=0o600)
    (home / _FILE).write_text(json.dumps(tokens, indent=2), "utf-8")


def drop_token(home: Path, url: str, space: str) -> None:
    if (tokens := _tokens(home)).pop(f"{url} {space}", None):
        (home / _FILE).write_text(json.dumps(tokens, indent=2), "utf-8")


def kept_token(home: Path, url: str, space: str) -> str | None:
    return _tokens(home).get(f"{url} {space}")


def _tokens(home: Path) -> dict[str, str]:
    try:
        return {name: str(token) for name, token in json.loads((home / _FILE).read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, AttributeError):
        raise BadInput(f"{home / _FILE} is damaged. Delete it, and run `connect --url` again.") from None
