"""What the readers of apps' JSON share: surviving a malformed record, naming a message, and finding dead branches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from memory_pipeline.importers.entries import Rejected
from memory_pipeline.importers.parsing.json_stream import Record
from memory_pipeline.importers.parsing.times import AmbiguousDates

T = TypeVar("T")
_UUID_LENGTH = 32


def each_record(
    records: Iterable[Record | Rejected], read: Callable[[Any, str], Iterable[T]]
) -> Iterator[T | Rejected]:
    """Calls `read(value, place)`, which may trust the layout: a record that breaks it is rejected alone."""
    for record in records:
        if isinstance(record, Rejected):
            yield record
            continue
        place, value = record
        try:
            yield from read(value, place)
        except AmbiguousDates as error:
            raise AmbiguousDates(f"{place}: {error}") from None
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
            yield Rejected(place, "it is not laid out as this format's records are. Export it again, or remove it")


def message_key(conversation: object, id: object) -> str | None:
    """A UUID stands alone, so that a message is still itself when a resumed or forked conversation copies it."""
    if id is None:
        return None
    return str(id) if len(str(id)) >= _UUID_LENGTH else f"{conversation}/{id}"


def branches(parents: Mapping[str, str | None], leaf: str | None) -> list[tuple[str, bool]]:
    """A tree's nodes, each with whether it is off the path to `leaf`. That path comes last, in order.

    A node that a gap cuts off from the path can't be shown to be abandoned, so it is not.
    """
    if leaf not in parents or not any(parent in parents for parent in parents.values()):
        return [(node, False) for node in parents]
    tops: dict[str, str | None] = {}
    live = _climb(leaf, parents, tops)
    others = [node for node in parents if node not in tops]
    for node in others:
        _climb(node, parents, tops)
    return [(node, tops[node] == tops[live[0]]) for node in others] + [(node, False) for node in reversed(live)]


def _climb(node: str | None, parents: Mapping[str, str | None], tops: dict[str, str | None]) -> list[str]:
    """The nodes from this one up to a known one. Notes in `tops` what each one's root hangs from."""
    path = []
    while node is not None and node in parents and node not in tops:
        tops[node] = node  # ends a cycle
        path.append(node)
        node = parents[node]
    tops.update(dict.fromkeys(path, node and tops.get(node, node)))
    return path
