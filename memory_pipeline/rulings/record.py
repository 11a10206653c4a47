"""Writes a ruling to the log."""

from collections.abc import Sequence
from typing import Any

from memory_pipeline.importers.filters.credentials import mask_credentials
from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.store.home import Home


def log_ruling(
    home: Home, view: View, action: Action, spans: Sequence[Span], note: str | None = None, **details: Any
) -> Ruling:
    """A credential stays out of the log in a note, as it does in a message."""
    if note and view.config.importing.mask_credentials:
        note = mask_credentials(note)[0]
    now = max(home.now(), view.known_at)
    ruling = Ruling(space=view.space, action=action, observed_at=now, spans=tuple(spans), note=note, details=details)
    home.log.add_ruling(ruling)
    return ruling
