"""Published snapshots, and the one pointer that says which is current."""

import json
import os
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memory_pipeline.errors import Damaged
from memory_pipeline.store.permissions import restrict


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    name: str
    published_at: str
    digest: str  # of all that it holds, so that a run with nothing new publishes nothing
    vectors: dict[str, Any] | None  # the vector store's pin
    previous: str | None
    purged_to: int  # it holds nothing that was forgotten up to this log position
    compact_bytes: int  # the work database's size when it was last rewritten
    vocabulary: str | None = None  # the fingerprint of the topics that it was derived with
    release: int = 1  # of the code that derived it
    previous_details: dict[str, Any] | None = None  # these fields of the previous one, for a rollback
    rolled_back: bool = False  # whether a rollback made it current again


class Snapshots:
    def __init__(self, derived: Path) -> None:
        self.folder = derived / "snapshots"
        self.pointer = derived / "current.json"

    def current(self) -> Snapshot | None:
        try:
            return Snapshot(**json.loads(self.pointer.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise Damaged(f"{self.pointer} is damaged. `memory-pipeline run` rebuilds it from the log.") from None

    def new_name(self) -> str:
        """Never used before: a process that reopens a replaced DuckDB file can be served the old data."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return f"s{secrets.token_hex(6)}"

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.duckdb"

    def switch_to(self, snapshot: Snapshot) -> None:
        """Publish in one atomic step, then delete all but this snapshot and the previous one."""
        draft = self.pointer.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(snapshot), indent=2), "utf-8")
        restrict(self.folder, self.path(snapshot.name))
        for path in (self.path(snapshot.name), draft):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(self.pointer)
        self.keep_only(snapshot.name, snapshot.previous)

    def keep_only(self, *names: str | None) -> None:
        for path in self.folder.glob("*"):
            if path.stem not in names:
                path.unlink(missing_ok=True)
