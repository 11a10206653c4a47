"""The closed list of topics: the built-in keys, and what a home's `topics.toml` adds to them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from memory_pipeline.config import read_toml
from memory_pipeline.errors import BadInput, HomeError
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.text import languages

MAX_TOPICS = 500
MAX_WORDS = 500
MAX_WORD_LENGTH = 60
MAX_EXAMPLE_LENGTH = 300
MAX_DAYS = 36_500
_TASTES_LAST_DAYS = range(365, 731)
_BUILT_IN_FILE = Path(languages.__file__).with_name("vocabulary.toml")
_KEY = re.compile(r"[^\W\d_]\w{0,39}")


@dataclass(frozen=True, slots=True)
class Topic:
    """One key of the vocabulary. `words` are a home's own: the built-in ones are in the language files."""

    key: str
    description: str = ""
    single_valued: bool = False
    personal: bool = False
    sensitive: bool = False
    stale_after_days: int | None = None
    words: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()  # sentences that belong here, so that others like them do too

    @property
    def holds_tastes(self) -> bool:
        """Whether a liking may be filed here: the topic must be the person's own, and age as likings do."""
        return self.personal and not self.single_valued and self.stale_after_days in _TASTES_LAST_DAYS


class Vocabulary(Mapping[str, Topic]):
    """Topics by key. The fingerprint leaves out what only reads use, so rewording a topic rebuilds nothing."""

    def __init__(self, topics: Iterable[Topic]) -> None:
        self._topics = {topic.key: topic for topic in topics}
        logic = [
            (astuple(replace(topic, description="", stale_after_days=None)), topic.holds_tastes)
            for topic in self._topics.values()
        ]
        self.fingerprint = blake2b(repr(sorted(logic)).encode(), digest_size=8).hexdigest()

    def __getitem__(self, key: str) -> Topic:
        return self._topics[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._topics)

    def __len__(self) -> int:
        return len(self._topics)

    def topic(self, key: str) -> Topic:
        """The topic. A key that a stored row has and the vocabulary has lost is like `other`, but sensitive."""
        return self._topics.get(key) or replace(self._topics[OTHER_TOPIC], sensitive=True)


def load_vocabulary(home_topics_file: Path | None = None) -> Vocabulary:
    """The built-in topics with the home's additions. The file is read again only when it has changed."""
    if home_topics_file is None or not home_topics_file.exists():
        return _built_in()
    stat = home_topics_file.stat()
    return _with_additions(home_topics_file, (stat.st_ino, stat.st_mtime_ns, stat.st_size))


def add_topic(
    home_topics_file: Path,
    key: str,
    *,
    words: Sequence[str] = (),
    examples: Sequence[str] = (),
    description: str | None = None,
    single_valued: bool | None = None,
    personal: bool | None = None,
    sensitive: bool | None = None,
    stale_after_days: int | None = None,
) -> Topic:
    """Write a topic to the home's file, keeping its comments. A key that exists gains the words and settings given."""
    import tomlkit.exceptions
    from filelock import FileLock

    given = {
        "description": description,
        "words": [words] if isinstance(words, str) else list(words) or None,
        "examples": [examples] if isinstance(examples, str) else list(examples) or None,
        "single_valued": single_valued,
        "personal": personal,
        "sensitive": sensitive,
        "stale_after_days": stale_after_days,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    _check(key, settings, f"Topic {key!r}")
    try:
        with FileLock(home_topics_file.with_suffix(".lock")):
            known = load_vocabulary(home_topics_file)
            if key not in known or "words" in settings:
                before = known[key].words if key in known else ()
                settings["words"] = list(dict.fromkeys([*before, *settings.get("words", [key.replace("_", " ")])]))
            if key in known and "examples" in settings:
                settings["examples"] = list(dict.fromkeys([*known[key].examples, *settings["examples"]]))
            document = tomlkit.parse(_text_of(home_topics_file))
            document.setdefault(key, tomlkit.table()).update(settings)
            topic = _merge(document.unwrap(), home_topics_file)[key]
            draft = home_topics_file.with_suffix(".tmp")
            draft.write_text(tomlkit.dumps(document), "utf-8", newline="")
            draft.replace(home_topics_file)
    except tomlkit.exceptions.ParseError as error:  # reading forgives curly quotes, but they can't be written back
        remedy = "Use straight quotation marks, and no code fence"
        raise BadInput(f"{home_topics_file}, line {error.line} is not plain TOML. {remedy}.") from None
    except OSError as error:
        raise HomeError(f"{home_topics_file} can't be written: {error.strerror}.") from None
    return topic


def _text_of(path: Path) -> str:
    raw = path.read_bytes() if path.exists() else b""
    return raw.decode(json.detect_encoding(raw))


@lru_cache(maxsize=1)
def _built_in() -> Vocabulary:
    return Vocabulary(Topic(key, **settings) for key, settings in read_toml(_BUILT_IN_FILE).items())


@lru_cache(maxsize=16)
def _with_additions(path: Path, _version: tuple[int, ...]) -> Vocabulary:
    return _merge(read_toml(path), path)


def _merge(tables: Mapping[str, Any], path: Path) -> Vocabulary:
    if len(tables) > MAX_TOPICS:
        raise BadInput(f"{path} has {len(tables)} topics. Keep at most {MAX_TOPICS}.")
    topics = dict(_built_in())
    for key, settings in tables.items():
        _check(key, settings, f"{path}, topic {key!r}")
        before = topics.get(key, Topic(key, words=(key.replace("_", " "),)))
        lists = {name: tuple(settings[name]) for name in ("words", "examples") if name in settings}
        topics[key] = replace(before, **(settings | lists))
    return Vocabulary(topics.values())


def _is_text(value: object) -> bool:
    return isinstance(value, str) and all(char.isprintable() or char.isspace() for char in value)


def _are_words(value: object, longest: int = MAX_WORD_LENGTH) -> bool:
    return (
        isinstance(value, list)
        and len(value) <= MAX_WORDS
        and all(_is_text(word) and len(word) <= longest and re.search(r"[^\W_]", word) for word in value)
    )


_FLAG = (lambda value: isinstance(value, bool), "true or false")
_SETTINGS = {
    "description": (_is_text, "plain text"),
    "words": (_are_words, f"a list of at most {MAX_WORDS} words or phrases of 1 to {MAX_WORD_LENGTH} characters"),
    "examples": (
        lambda value: _are_words(value, MAX_EXAMPLE_LENGTH),
        f"a list of at most {MAX_WORDS} sentences of 1 to {MAX_EXAMPLE_LENGTH} characters",
    ),
    "single_valued": _FLAG,
    "personal": _FLAG,
    "sensitive": _FLAG,
    "stale_after_days": (
        lambda value: type(value) is int and 1 <= value <= MAX_DAYS,
        f"a whole number from 1 to {MAX_DAYS}; leave it out for a topic that never goes stale",
    ),
}


def _check(key: object, settings: object, place: str) -> None:
    if not isinstance(key, str) or not _KEY.fullmatch(key) or key != key.lower():
        raise BadInput(f"{place}: a key is a letter, then up to 39 lower-case letters, digits or _, as in bee_keeping.")
    if key == OTHER_TOPIC:
        raise BadInput(f"{place}: `other` holds what fits nowhere, and can't be changed. Choose another key.")
    if not isinstance(settings, dict):
        raise BadInput(f'{place}: a topic is a table. Write [{key}] on a line, and words = ["..."] below it.')
    for name, value in settings.items():
        if name not in _SETTINGS:
            raise BadInput(f"{place}: unknown setting {name!r}. Use {', '.join(_SETTINGS)}.")
        is_valid, expected = _SETTINGS[name]
        if not is_valid(value):
            raise BadInput(f"{place}: `{name}` must be {expected}.")
    if settings.get("single_valued") and key in _built_in() and not _built_in()[key].single_valued:
        raise BadInput(f"{place}: this built-in topic holds many values. Add a key of your own for a single one.")
