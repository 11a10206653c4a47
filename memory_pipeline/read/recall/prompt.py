"""A recall as text for a model: whole entries, best first, each with all that is needed to understand it."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from memory_pipeline.errors import BadInput
from memory_pipeline.read.agent_notes import is_note
from memory_pipeline.read.prompt_blocks import as_data, block, count_tokens
from memory_pipeline.schema.answers import Verdict
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.text import languages

_QUESTION_CHARACTERS = 300


class PromptLine(NamedTuple):
    id: str
    wording: str
    needs: Set[str] = frozenset()  # the entries that hold its conditions and warnings


class Prompt(NamedTuple):
    text: str
    omitted: int


def write_prompt(verdict: Verdict, entries: Sequence[PromptLine], spoken: str, budget: int | None, ids: bool) -> Prompt:
    """With a budget, an entry that doesn't fit is left out, and a shorter one further down may take its room."""
    words = _words(spoken)
    lines = ["- " + as_data(f"[{entry.id}] " * ids + entry.wording) for entry in entries]

    def framed(kept: list[str]) -> Prompt:
        omitted = len(lines) - len(kept)
        head = [words["verdict"][verdict]] if kept or not omitted else []
        return Prompt(
            block("recall", "\n".join(head + kept + [words["omitted"].format(count=omitted)] * bool(omitted))), omitted
        )

    whole = framed(lines)
    if budget is None or count_tokens(whole.text) <= budget:
        return whole
    if (least := count_tokens(framed([]).text)) > budget:
        raise BadInput(f"budget: {budget} tokens can't hold even an empty prompt. Allow at least {least}.")
    room = budget - least - count_tokens(words["verdict"][verdict] + "\n")
    kept, shown = [], set[str]()
    for entry, line in zip(entries, lines, strict=True):
        if (cost := count_tokens(line + "\n")) <= room and entry.needs <= shown:
            kept.append(line)
            shown.add(entry.id)
            room -= cost
    return framed(kept)


def word_message(message: Message, span: tuple[int, int], marks: Sequence[str], spoken: str) -> str:
    """The stretch `span` of a message, with who said it and when. `marks` are keys of the language's `marks`."""
    words, (start, end) = _words(spoken), span
    notes = [words["said" if message.dated else "undated"].format(day=message.said_at.date().isoformat())]
    if is_note(message):
        notes.append(words["origins"]["note"])
    elif message.origin:
        notes.append(words["origins"].get(message.origin) or words["via"].format(origin=message.origin))
    notes += [words["marks"][mark] for mark in marks]
    if message.role in words["caveats"]:
        notes.append(words["caveats"][message.role])
    quote = "…" * (start > 0) + message.text[start:end].strip() + "…" * (end < len(message.text))
    return str(
        words["message"].format(speaker=_speaker(message, words), quote=quote, notes=words["separator"].join(notes))
    )


def word_reply(wording: str, question: Message | None, spoken: str) -> str:
    """An entry with the question that it answers. A long turn asks its question at the end."""
    if question is None:
        return wording
    words, text = _words(spoken), question.text.strip()
    ending = text if len(text) <= _QUESTION_CHARACTERS else "…" + text[-_QUESTION_CHARACTERS:]
    return str(words["reply"].format(wording=wording, speaker=_speaker(question, words), question=ending))


def _speaker(message: Message, words: dict[str, Any]) -> str:
    source = words["speakers"][message.role]
    if not message.speaker:
        return str(source)
    return message.speaker if message.role is Source.USER else f"{message.speaker} ({source})"


def _words(spoken: str) -> dict[str, Any]:
    return languages.load(spoken, "recall")
