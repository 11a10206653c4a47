"""Tells whether a turn that an app copied from another session is the only record of that turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory_pipeline.importers.storing.messages import Made
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.times import to_micros
from memory_pipeline.store.log import Log

_LEEWAY = timedelta(hours=1)  # a copy's own time is only its turn's start, or its session's
_BY_SPACE = "FROM messages WHERE space = ? AND observed_at BETWEEN ? AND ? AND role IN ('user', 'external')"


def without_original(log: Log, copies: Sequence[Made]) -> Iterator[Made]:
    """The copies whose words the log lacks between their own time and the time of the copying, each once."""
    by_space = defaultdict(list)
    for copy in copies:
        by_space[copy.message.space].append(copy)
    for space, group in by_space.items():
        restamped = {copy.former.id for copy in group if copy.former}
        periods = [_period(copy) for copy in group]
        times: dict[int | None, list[int]] = defaultdict(list)  # by the hash of the words
        with log.connection() as connection:
            bounds = min(start for start, _ in periods), max(end for _, end in periods)
            for id, time, text in connection.execute(f"SELECT id, observed_at, text {_BY_SPACE}", (space, *bounds)):
                if id not in restamped:
                    times[text and _words(text)].append(time)
        for copy, (start, end) in zip(group, periods, strict=True):
            said_at, words = to_micros(copy.message.observed_at), _words(copy.message.text)
            # A forgotten or private message has no words to compare, and may well be the original.
            is_hidden = any(abs(time - said_at) <= said_at - start for time in times[None])
            if not is_hidden and not any(start <= time <= end for time in times[words]):
                times[words].append(said_at)
                yield copy


def _period(copy: Made) -> tuple[int, int]:
    copied: Message = copy.former or copy.message
    return to_micros(copy.message.observed_at - _LEEWAY), to_micros(copied.observed_at)


def _words(text: str) -> int:
    return hash("".join(text.split()))
