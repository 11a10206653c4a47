"""Facts for a point-in-time join. The table is computed when it is read, since its size is quadratic in repeats."""

from dataclasses import dataclass
from datetime import datetime

from memory_pipeline.schema.enums import Kind, Source, Status


@dataclass(frozen=True, slots=True, kw_only=True)
class FactState:
    """One fact, just as a read gave it at any time from `known_from` until `known_to`."""

    space: str
    id: str
    subject: str
    topic: str
    object: str | None
    negated: bool
    project: str | None
    kind: Kind
    status: Status
    quote: str
    conditions: tuple[str, ...]
    source: Source
    evidence_ids: tuple[str, ...]
    occasions: int
    confidence: float
    verified: bool
    observed_at: datetime  # when it was last said
    valid_from: datetime | None
    valid_to: datetime | None
    known_from: datetime
    known_to: datetime | None
