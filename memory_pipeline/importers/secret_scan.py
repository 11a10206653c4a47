"""Finds the secrets that a home already holds: from before they were recognised, or while masking was off."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from memory_pipeline import progress
from memory_pipeline.importers.filters.credentials import MASK, mask_credentials
from memory_pipeline.store.log import Log

_AROUND = 60  # characters
_MESSAGES_A_STEP = 5_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Secret:
    """A message that holds one or more. The secrets themselves are not in it."""

    evidence_id: str
    observed_at: datetime
    excerpt: str  # the masked words around the first
    file: str | None


def find_secrets(log: Log, space: str) -> Iterator[Secret]:
    """Private messages are not searched: they are encrypted, and reach no brief or export."""
    for number, message in enumerate(log.messages(space), 1):
        if number % _MESSAGES_A_STEP == 0:
            progress.advance("Searching", number)
        metadata = f"\n{json.dumps(message.metadata, ensure_ascii=False)}" if message.metadata else ""
        masked, count = mask_credentials(message.text + metadata)
        if count:
            first = masked.find(MASK)
            excerpt = " ".join(masked[max(0, first - _AROUND) : first + len(MASK) + _AROUND].split())
            yield Secret(evidence_id=message.id, observed_at=message.observed_at, excerpt=excerpt, file=message.file)
