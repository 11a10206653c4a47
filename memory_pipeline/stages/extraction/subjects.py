"""Whom a sentence is about, where that is not its author."""

import re

from memory_pipeline.stages.extraction.cues import Cue, captured, fold
from memory_pipeline.stages.extraction.passage import Passage
from memory_pipeline.stages.extraction.words import given_names, skip_lead_in
from memory_pipeline.text.sentences import QUOTATION

UNNAMED_SOURCE = "someone"

_REPORTERS = Cue("voice", "reporters")
_LATE_REPORTERS = Cue("voice", "late_reporters")
_HEARSAY_INSIDE = Cue("voice", "hearsay_inside")
_OWN_OPENINGS = Cue("voice", "own_openings")
_THIRD_PARTIES = Cue("voice", "third_parties")
_HEARSAY = Cue("voice", "hearsay")
_OTHER_PEOPLE = Cue("voice", "other_people")
_SPEAKER_AS_SUBJECT = Cue("claims", "speaker_as_subject")
_FIRST_PERSON = Cue("claims", "first_person")
_OPENING_WORD = re.compile(r"([a-z]+)(?:'s)? (?![-–—])")


def other_subject(passage: Passage, start: int, end: int) -> str | None:
    """The person whom a span reports or describes, as the text names them. None if it speaks for its author."""
    sentence = passage.masked[start:end]
    body = skip_lead_in(sentence)
    if _OWN_OPENINGS.match(sentence, body) and not _THIRD_PARTIES.search(sentence):
        return None  # the commonest case, told cheaply
    person = _REPORTERS.match(sentence, body) or _OTHER_PEOPLE.match(sentence, body) or _LATE_REPORTERS.search(sentence)
    if person := person or _named_person(sentence, body):
        first, last = captured(person)
        return passage.text[start + first : start + last].strip()
    if (
        _HEARSAY.match(sentence, body)
        or _is_attributed(sentence, body)
        or _only_quotes_a_speaker(passage.text[start:end], sentence)
    ):
        return UNNAMED_SOURCE
    return None


def _named_person(sentence: str, body: int) -> re.Match[str] | None:
    """The name that opens a sentence in which the author has no part."""
    word = _OPENING_WORD.match(sentence, body)
    return word if word and word[1] in given_names() and not _FIRST_PERSON.search(sentence) else None


def _is_attributed(sentence: str, body: int) -> bool:
    """Whether a "said" or an "apparently" comes after some subject that isn't the author."""
    marker = _HEARSAY_INSIDE.search(sentence, body + 1)
    return bool(marker and not _FIRST_PERSON.search(sentence[: marker.start()]))


def _only_quotes_a_speaker(text: str, masked: str) -> bool:
    """Whether the sentence's only "I" is inside quotation marks, and not in a title."""
    if '"' not in masked or _SPEAKER_AS_SUBJECT.search(masked):
        return False
    speeches = (quotation[0] for quotation in QUOTATION.finditer(text) if not _is_title(quotation[0]))
    return any(_SPEAKER_AS_SUBJECT.search(fold(speech)) for speech in speeches)


def _is_title(quotation: str) -> bool:
    return quotation[0] == "《" or (quotation.istitle() and quotation[1:-1].isascii())
