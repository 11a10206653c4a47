"""Reads the labelled text. Each folder of `text/` is one writer's."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_pipeline.judges.labels import KEPT_USES, Bearing, Trait, Use
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.stages.vocabulary import load_vocabulary

FOLDER = Path(__file__).with_name("text")
TOPICS = tuple(load_vocabulary())
HELD_OUT = "held-out-"  # the start of the names of the writers whom no judge learns from
SECOND_ROUND = "second-"  # and of those who wrote for what the first round's judges were unsure of
# Some sentences say only whether they are worth keeping, or only what they are about.
_PARTIAL = {"keep": KEPT_USES, "drop": tuple(use for use in Use if use not in KEPT_USES), "any": tuple(Use)}
_FLAGS = dict(zip("cosgblzd", Trait, strict=True))


class Sentence(NamedTuple):
    text: str
    uses: tuple[Use, ...]  # any of these is right
    topics: tuple[str, ...] = ()
    traits: frozenset[Trait] | None = None  # None where they were not labelled

    @property
    def is_kept(self) -> bool:
        return self.uses[0] in KEPT_USES


class Pair(NamedTuple):
    earlier: str
    later: str
    bearing: Bearing


def writers(*, held_out: bool) -> list[Path]:
    return sorted(folder for folder in FOLDER.iterdir() if folder.name.startswith(HELD_OUT) == held_out)


def sentences(writer: Path) -> Iterator[Sentence]:
    for place, line in _lines(writer / "sentences.txt"):
        labels, _, text = line.partition("|")
        use, listed, flags = [*labels.split(), "", ""][:3]
        topics = tuple(topic for topic in listed.split(",") if topic not in ("", "-"))
        if not text or not {*topics} <= {*TOPICS, OTHER_TOPIC}:
            raise ValueError(f"{place}: write CLASS TOPIC FLAGS|text, with topics of the vocabulary")
        if use in _PARTIAL:
            yield Sentence(text, _PARTIAL[use], topics)
        else:
            yield Sentence(text, (Use(use),), topics, frozenset(_FLAGS[flag] for flag in flags))


def pairs(writer: Path) -> Iterator[Pair]:
    earlier = ""
    for _, line in _lines(writer / "pairs.txt"):
        if line[0] == "=":
            earlier = line[2:]
        else:
            yield Pair(earlier, line[2:], Bearing(line[0]))


def retyped(text: str, chance: random.Random) -> str:
    """The same words as someone else might type them, so that no judge reads a label from a writer's habits."""
    roll = chance.random()
    if roll < 0.15:
        return re.sub(r"['’]|[.。!！]+$", "", text).lower()
    if roll < 0.35 and text[-1].isalnum():
        return re.sub(r"\bi\b", "I", text[0].upper() + text[1:]) + ("." if text.isascii() else "。")
    return (text.rstrip(".。") or text) if roll < 0.45 else text


def _lines(file: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(file.read_text("utf-8").splitlines() if file.exists() else (), 1):
        if line:
            yield f"{file}, line {number}", line
