"""What the caller and the home say about an import."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo

from memory_pipeline.config import time_zone
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.parsing.times import DATE_ORDERS
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    now: datetime
    zone: tzinfo  # of times that name none
    space: str | None  # of messages that name none; None if they are refused
    project: str | None
    date_order: str | None
    private: bool
    project_aliases: Mapping[str, str]
    mask_credentials: bool


def options_for(
    home: Home,
    *,
    space: str | None,
    project: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    private: bool = False,
) -> Options:
    if date_order not in (None, *DATE_ORDERS):
        raise BadInput(f"{date_order!r} is no date order. Use dmy (day first) or mdy (month first).")
    config = home.config
    return Options(
        now=home.now(),
        zone=time_zone(timezone or config.timezone),
        space=space or (None if config.require_space else DEFAULT_SPACE),
        project=project,
        date_order=date_order,
        private=private,
        project_aliases=config.importing.project_aliases,
        mask_credentials=config.importing.mask_credentials,
    )
