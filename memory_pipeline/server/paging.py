"""Pages of a list. A cursor names the next item by its place in the order, so other writes don't shift a page."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from memory_pipeline.errors import BadArgument
from memory_pipeline.schema.times import to_micros

Item = TypeVar("Item")
Place = tuple[Any, ...]
_NO_CURSOR = "cursor: it is not this list's. Pass a page's `next_cursor` as it is."


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_cursor: str | None


def page_of(
    listing: Callable[[Place | None], list[Item]], order: Sequence[str], limit: int, cursor: str | None
) -> Page[Item]:
    """`listing` gives the list. It may leave out what is before the place, and all but `limit` + 1 from there."""

    def place_of(item: Item) -> Place:
        values = (getattr(item, name) for name in order)
        return tuple(to_micros(each) if isinstance(each, datetime) else "" if each is None else each for each in values)

    wanted = _read(cursor, order) if cursor else None
    items = listing(wanted)
    if wanted:
        places = [*map(place_of, items)]
        later = (index for index, place in enumerate(places) if place > wanted)
        items = items[places.index(wanted) if wanted in places else next(later, len(items)) :]
    if len(items) <= limit:
        return Page(items, None)
    following = json.dumps(place_of(items[limit]), ensure_ascii=False).encode()
    return Page(items[:limit], urlsafe_b64encode(following).decode().rstrip("="))


def _read(cursor: str, order: Sequence[str]) -> Place:
    kinds = [int if name.endswith(("_at", "_from", "position")) else str for name in order]
    try:
        place = tuple(json.loads(urlsafe_b64decode(cursor + "==")))
    except (ValueError, TypeError, RecursionError):
        raise BadArgument(_NO_CURSOR) from None
    if [*map(type, place)] != kinds or not all(map(_could_be_stored, place)):
        raise BadArgument(_NO_CURSOR)
    return place


def _could_be_stored(value: int | str) -> bool:
    return abs(value) < 2**63 if isinstance(value, int) else value.encode(errors="replace").decode() == value
