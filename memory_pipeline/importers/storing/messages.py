"""Turns what a file said into a row of the log: safe text, a time with its offset, and a stable id."""

from collections.abc import Hashable
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, NamedTuple
from unicodedata import normalize

from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import Said
from memory_pipeline.importers.filters.credentials import MASK, mask_as_release_1, mask_credentials
from memory_pipeline.importers.filters.own_output import without_own_output
from memory_pipeline.importers.options import Options
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.storable import storable
from memory_pipeline.schema.times import to_micros
from memory_pipeline.store.encryption import Seal
from memory_pipeline.store.log import Log

UNDECODED = "\udcff"  # stands for bytes that a file's encoding doesn't allow
KEY_LENGTH = 12  # the wordings of an edited message share this much of their ids
_HOUR_MICROS = 3_600_000_000


class Repeats:
    """Numbers the copies of a thing. It forgets one that has not come up for very long, so that memory stays flat."""

    GENERATION = 250_000

    def __init__(self) -> None:
        self._recent: dict[Hashable, int] = {}
        self._older: dict[Hashable, int] = {}

    def count(self, thing: Hashable) -> int:
        """How many came before."""
        before = self._recent.get(thing) or self._older.get(thing, 0)
        if len(self._recent) >= self.GENERATION:
            self._recent, self._older = {}, self._recent
        self._recent[thing] = before + 1
        return before


class Made(NamedTuple):
    message: Message
    masked: int  # how many credentials
    former: Message | None  # as release 1 would have logged it, if otherwise. It is only looked up, never stored.
    reworded: bool = False  # whether `former` has other words, masking aside


class MessageMaker:
    """Makes the messages of one file. Its errors are ValueErrors that give the remedy and quote nothing."""

    def __init__(self, log: Log, options: Options, file: str | None = None) -> None:
        self._log, self._options, self._file = log, options, file and storable(file)
        self._repeats = Repeats()
        self._seal: Seal | None = None

    def make(self, said: Said) -> Made | None:
        """None if no words are left of it."""
        if not (words := self._words(said)):
            return None
        masks = self._options.mask_credentials
        text, masked = mask_credentials(words) if masks else (words, 0)
        before, former = said.formerly or said, None
        with suppress(ValueError):  # then release 1 rejected it
            former_words = words if before.text is said.text else self._words(before)
            former_text = mask_as_release_1(former_words) if masks else former_words
            if former_text and (said.formerly or former_text != text):
                former = self._message(before, former_text)
        if former is None:
            return Made(self._message(said, text), masked, None)
        # What release 1 only gave to the wrong source keeps its id.
        is_same = (former.text, before.time, before.speaker, before.id) == (text, said.time, said.speaker, None)
        return Made(self._message(said, text, former.id if is_same else None), masked, former, former_words != words)

    def _words(self, said: Said) -> str:
        if not isinstance(said.text, str):
            raise ValueError("its text is not a string. Export it again, or remove it")
        if len(said.text) > limits.MESSAGE_CHARACTERS:
            raise ValueError(f"the text is over the limit of {limits.MESSAGE_CHARACTERS:,} characters. Split it")
        if UNDECODED in said.text:
            raise ValueError("it has bytes that the file's encoding doesn't allow. Name that with --encoding")
        text = without_own_output(storable(said.text))
        return "" if text.isspace() else text

    def _message(self, said: Said, text: str, id: str | None = None) -> Message:
        space = _name(said.space or self._options.space)
        if space is None:
            raise ValueError("it names no space, and `require_space` is on. Give it one, or pass --space")
        metadata = said.metadata or {}
        if metadata and self._options.mask_credentials:
            metadata = _masked(metadata)
        moment = self._local(said.time or self._options.now.astimezone(UTC))
        private = said.private or self._options.private
        offset, speaker, conversation = moment.utcoffset(), _name(said.speaker), _name(said.conversation)
        return Message(
            space=space,
            id=_name(said.id) or id or self._derive_id(said, text, private),
            text=text,
            observed_at=moment.astimezone(UTC),
            recorded_at=self._options.now,
            utc_offset_minutes=int(offset.total_seconds() / 60) if offset else 0,
            dated=said.time is not None,
            role=said.role,
            speaker=speaker and plain_name(speaker),
            project=_name(said.project or self._options.project),
            conversation=conversation,
            origin=_name(said.origin),
            file=self._file,
            place=said.place and storable(said.place),
            private=private,
            tags=said.tags,
            metadata=metadata,
        )

    def _local(self, moment: datetime) -> datetime:
        if not limits.FIRST_YEAR <= moment.year <= limits.LAST_YEAR:
            raise ValueError(f"its year is not between {limits.FIRST_YEAR} and {limits.LAST_YEAR}. Correct the time")
        offset = moment.utcoffset()
        if offset is None:
            return moment.replace(tzinfo=self._options.zone)
        # Programs write UTC wherever their users live, so UTC says nothing of the speaker's own clock.
        return moment if offset else moment.astimezone(self._options.zone)

    def _derive_id(self, said: Said, text: str, private: bool) -> str:
        """Depends on neither the file's name nor the caller's flags, so any later export gives the same id."""
        if private:
            self._seal = self._seal or self._log.seal()
            text = self._seal.digest(text)
        if said.key:
            return digest(said.key).hex()[:KEY_LENGTH] + digest(said.key, text).hex()[:KEY_LENGTH]
        written = said.time and to_micros(said.time if said.time.tzinfo else said.time.replace(tzinfo=UTC))
        whose = said.identity or f"{said.conversation or said.project}\x1f{said.speaker}"
        content = digest(whose, said.role, written, text)
        before = self._repeats.count(hash((content, said.space)))
        id = (digest(content.hex(), before) if before else content).hex()
        # Neighbours in time get neighbouring ids, so a batch touches few pages of the log's index, however big it is.
        return f"{written // _HOUR_MICROS % 16**5:05x}{id[5:]}" if written else id


def digest(*parts: object) -> bytes:
    return blake2b("\x1f".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=KEY_LENGTH).digest()


def plain_name(name: str) -> str:
    """One spelling for a speaker's name, however its accents were stored."""
    return normalize("NFC", storable(name))


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: MASK if _is_secret(key, inner) else _masked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(_masked, value)]
    return mask_credentials(value)[0] if isinstance(value, str) else value


def _is_secret(key: str, value: object) -> bool:
    """Whether only its key gives it away."""
    return isinstance(value, str) and mask_credentials(f'{key}: "{value}"')[0] == f'{key}: "{MASK}"'


def _name(value: object) -> str | None:
    if value is None or value == "":
        return None
    if not isinstance(value, (str, int, float)):
        raise ValueError("an id or a name is not a string. Export it again, or remove it")
    if len(name := str(value)) > limits.NAME_CHARACTERS:
        raise ValueError(f"an id or a name is over the limit of {limits.NAME_CHARACTERS:,} characters. Shorten it")
    return storable(name)
