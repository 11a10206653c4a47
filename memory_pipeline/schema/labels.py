"""The caller's own labels on a message, and the filter that picks messages by them."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from unicodedata import normalize

from memory_pipeline.errors import BadArgument
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.storable import is_storable

MOST_TAGS = 32
TAG_CHARACTERS = 200
METADATA_CHARACTERS = 4_000  # as JSON
METADATA_DEPTH = 8


def read_tags(given: object) -> tuple[str, ...]:
    """Without repeats, in the order given. Raises a ValueError that gives the remedy and quotes nothing."""
    tags = [given] if isinstance(given, str) else given
    if not isinstance(tags, list | tuple | set | frozenset) or not all(isinstance(tag, str) for tag in tags):
        raise ValueError('`tags` is not a list of texts. Write it like ["work", "billing"]')
    tags = tuple(dict.fromkeys(tag.strip() for tag in tags))
    if len(tags) > MOST_TAGS:
        raise ValueError(f"`tags` is over the limit of {MOST_TAGS} tags. Give fewer")
    if not all(0 < len(tag) <= TAG_CHARACTERS and is_storable(tag) for tag in tags):
        raise ValueError(f"a tag is blank, damaged or over {TAG_CHARACTERS} characters. Give a short text")
    return tags


def read_metadata(given: object) -> dict[str, Any]:
    """A copy, as JSON gives it back. Raises a ValueError like `read_tags`."""
    text = None
    if isinstance(given, Mapping) and _is_shallow(given, METADATA_DEPTH):
        with suppress(TypeError, ValueError):
            text = json.dumps(dict(given), ensure_ascii=False, allow_nan=False)
    if text is None or not is_storable(text):
        raise ValueError(
            f'`metadata` is not a JSON object of at most {METADATA_DEPTH} levels. Write it like {{"ticket": 12}}'
        )
    if len(text) > METADATA_CHARACTERS:
        raise ValueError(f"`metadata` is over the limit of {METADATA_CHARACTERS:,} characters of JSON. Shorten it")
    copy: dict[str, Any] = json.loads(text)
    return copy


@dataclass(frozen=True, slots=True, kw_only=True)
class Labels:
    """What many messages may have in common."""

    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    conversation: str | None = None
    speaker: str | None = None
    author: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """A message is inside if it has every tag, every key of the metadata with an equal value, and both names."""

    tags: frozenset[str] = frozenset()
    metadata: frozenset[tuple[str, str]] = frozenset()  # each value as JSON, so that a filter can be a cache's key
    conversation: str | None = None
    speaker: str | None = None

    @classmethod
    def of(
        cls, tags: Iterable[str], metadata: Mapping[str, Any] | None, conversation: str | None, speaker: str | None
    ) -> Self | None:
        """None if it would let every message in."""
        for name, text in (("conversation", conversation), ("speaker", speaker)):
            if text is not None and not text.strip():
                raise BadArgument(f"{name}: it is blank. Give some text, or leave it out.")
        try:
            made = cls(
                tags=frozenset(read_tags(list(tags))),
                metadata=_entries(read_metadata(metadata or {})),
                conversation=conversation,
                speaker=speaker and _folded(speaker),
            )
        except ValueError as error:
            raise BadArgument(f"The filter can't be used: {error}.") from None
        return None if made == cls() else made

    @property
    def columns(self) -> list[str]:
        """The fields of a message that `takes` looks at."""
        given = {"tags": self.tags, "metadata": self.metadata, "conversation": self.conversation}
        return [name for name in given if given[name]] + (["speaker", "author"] if self.speaker else [])

    def takes(self, message: Message | Labels) -> bool:
        return (
            self.conversation in (None, message.conversation)
            and self.tags.issubset(message.tags)
            and (not self.metadata or self.metadata <= _entries(message.metadata))
            and self.speaker in (None, _folded(message.speaker or ""), _folded(message.author))
        )


def _entries(metadata: Mapping[str, Any]) -> frozenset[tuple[str, str]]:
    return frozenset((key, json.dumps(_whole(value), sort_keys=True)) for key, value in metadata.items())


def _whole(value: object) -> object:
    """JSON has one kind of number, so 12.0 is 12."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _folded(name: str) -> str:
    return normalize("NFC", name.strip()).casefold()


def _is_shallow(value: object, levels: int) -> bool:
    inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else None
    return inner is None or (levels > 0 and all(_is_shallow(each, levels - 1) for each in inner))
