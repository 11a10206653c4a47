"""What the caller and the home say about an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from memory_pipeline.config import time_zone
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.filters.exclude_setting import Exclusions
from memory_pipeline.importers.parsing.times import DATE_ORDERS
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home

FIELDS = ("text", "time", "role", "speaker", "conversation", "id", "space", "project")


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
    encoding: str | None  # of every text file; None to detect each one's
    fields: Mapping[str, str]  # for a field of the evidence contract, the key or column that holds it
    exclusions: Exclusions
    trusted_origins: Sequence[str]
    lookups: dict[object, Any] = field(default_factory=dict)  # what a format has read for several files of the import


def options_for(
    home: Home,
    *,
    space: str | None,
    project: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    private: bool = False,
    encoding: str | None = None,
    fields: Mapping[str, str] | None = None,
) -> Options:
    if date_order not in (None, *DATE_ORDERS):
        raise BadInput(f"{date_order!r} is no date order. Use dmy (day first) or mdy (month first).")
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise BadInput(f"{encoding!r} is no encoding. Use a name such as utf-8, gb18030 or cp1250.") from None
    for name, key in (fields or {}).items():
        if name not in FIELDS or not isinstance(key, str):
            raise BadInput(f"{name!r} can't be mapped. Name one of {', '.join(FIELDS)}, as in --field speaker=who.")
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
        encoding=encoding,
        fields=fields or {},
        exclusions=Exclusions(config.importing.exclude),
        trusted_origins=config.importing.trusted_origins,
    )
