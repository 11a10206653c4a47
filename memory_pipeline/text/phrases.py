"""Lists of phrases as the language files write them, and a trie that finds them in a run of words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_VALUE = ""  # no word is empty, so a node keeps its own value under this key


def listed(text: str) -> Iterator[str]:
    """The phrases of a comma-separated list. `{live|reside} in` is two phrases, and `{big|} fan` too."""
    for entry in text.split(","):
        yield from _expand(entry.strip().replace("COMMA", ","))


def _expand(entry: str) -> Iterator[str]:
    if choice := _CHOICE.search(entry):
        for option in choice[1].split("|"):
            yield from _expand(entry[: choice.start()] + option + entry[choice.end() :])
    elif entry.strip():
        yield " ".join(entry.split())


class Phrases(Generic[Value]):
    """Of two entries with the same words, the first stands. Of two that start at one place, the longer is found."""

    def __init__(self, entries: Iterable[tuple[Sequence[str], Value]]) -> None:
        self._root: dict[str, Any] = {}
        for words, value in entries:
            node = self._root
            for word in words:
                node = node.setdefault(word, {})
            node.setdefault(_VALUE, value)

    def __bool__(self) -> bool:
        return bool(self._root)

    def __contains__(self, word: str) -> bool:
        """Whether a phrase starts with this word."""
        return word in self._root

    def occurs_in(self, words: Sequence[str]) -> bool:
        return not self._root.keys().isdisjoint(words) and bool(self.scan(words))

    def at(self, words: Sequence[str], start: int, stop: int) -> tuple[int, Value] | None:
        """The end and value of the phrase that starts at `start`."""
        node: Any = self._root
        found = None
        while start < stop and (node := node.get(words[start])) is not None:
            start += 1
            if _VALUE in node:
                found = (start, node[_VALUE])
        return found

    def scan(self, words: Sequence[str]) -> list[tuple[int, int, Value]]:
        """The start, end and value of every phrase, from the left and without overlaps."""
        found: list[tuple[int, int, Value]] = []
        root, free, stop = self._root, 0, len(words)
        for start, word in enumerate(words):
            if word in root and start >= free:
                # The walk of `at`, in place: this loop is the hottest of the topics stage.
                node, end, longest = root[word], start + 1, None
                while node is not None:
                    if _VALUE in node:
                        free, longest = end, node
                    node = node.get(words[end]) if end < stop else None
                    end += 1
                if longest is not None:
                    found.append((start, free, longest[_VALUE]))
        return found

    def ending(self, words: Sequence[str]) -> tuple[int, Value] | None:
        """The start and value of the longest phrase that ends `words`: in both languages, a noun phrase's head."""
        stop = len(words)
        for start in range(stop):
            if words[start] in self._root and (match := self.at(words, start, stop)) and match[0] == stop:
                return start, match[1]
        return None
