"""Pages of a list. A cursor names the next item by its place in the order, so other writes don't shift a page."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Generic, TypeVar

from memory_pipeline.errors import BadArgument
from memory_pipeline.schema.times import to_micros

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_cursor: str | None


def page_of(listed: Iterable[Item], order: Sequence[str], limit: int, cursor: str | None) -> Page[Item]:
    def place(item: Item) -> list[Any]:
        values = (getattr(item, name) for name in order)
        return [to_micros(each) if isinstance(each, datetime) else "" if each is None else each for each in values]

    items, start = list(listed), 0
    if cursor:
        places = [*map(place, items)]
        try:
            wanted = json.loads(urlsafe_b64decode(cursor + "=="))
            if not isinstance(wanted, list) or len(wanted) != len(order):
                raise ValueError(cursor)
            later = (index for index, each in enumerate(places) if each > wanted)
            start = places.index(wanted) if wanted in places else next(later, len(items))
        except (ValueError, TypeError, RecursionError):
            raise BadArgument("cursor: it is not this list's. Pass a page's `next_cursor` as it is.") from None
    following = [
        json.dumps(place(item), ensure_ascii=False) for item in islice(items, start + limit, start + limit + 1)
    ]
    next_cursor = urlsafe_b64encode(following[0].encode()).decode().rstrip("=") if following else None
    return Page(items[start : start + limit], next_cursor)
