"""Whom a sentence is about, where that is not its author."""

import re

from memory_pipeline.stages.extraction.authorship import Utterance
from memory_pipeline.stages.extraction.cues import Cue, captured, fold
from memory_pipeline.stages.extraction.names import is_name_word, last_word_of_name, name_at, unaccented
from memory_pipeline.stages.extraction.words import skip_lead_in
from memory_pipeline.text.languages import given_names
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
_RELATIVES = Cue("voice", "relatives")
_PRONOUNS = Cue("voice", "pronouns")
_SAYS = Cue("voice", "says")
_OPENING_WORD = re.compile(r"(?:, | )?([a-z]+|小.)(?:'s)?(?: (?![-–—])|,|(?![\x00-\x7f]))")
_WORD = re.compile("[a-z]+")
_ANTECEDENT_CHARACTERS = 200


def other_subject(utterance: Utterance, start: int, end: int) -> str | None:
    """The person whom a span reports or describes, by name if the text gives one. None if it is its author's own.

    A pronoun stands for the one person whom the message has just mentioned. If there is none, what "he said" is
    someone's, and what "he is" stays with the speaker who tells of him.
    """
    text, sentence = utterance.text[start:end], unaccented(utterance.masked[start:end])
    body = skip_lead_in(sentence)
    if _OWN_OPENINGS.match(sentence, body) and not _THIRD_PARTIES.search(sentence):
        return None  # the commonest case, told cheaply
    is_hearsay = bool(
        _HEARSAY.match(sentence, body) or _is_attributed(sentence, body) or _only_quotes_a_speaker(text, sentence)
    )
    if match := _person(text, sentence, body):
        first, last = captured(match)
        if name := name_at(text, first, last):
            return name
        is_hearsay = is_hearsay or bool(_REPORTERS.match(sentence, body) or _SAYS.search(sentence))
        person = _antecedent(utterance, start + first) if _PRONOUNS.match(sentence, first) else None
        if person and (is_hearsay or not _RELATIVES.match(fold(person))):
            return person
    return UNNAMED_SOURCE if is_hearsay else None


def _person(text: str, sentence: str, body: int) -> re.Match[str] | None:
    """The cues know one word of a name, so they are also tried from the last word of a full one."""
    for at in dict.fromkeys((body, last_word_of_name(text, body))):
        if match := _REPORTERS.match(sentence, at) or _OTHER_PEOPLE.match(sentence, at):
            return match
    late = _LATE_REPORTERS.search(sentence)
    is_named = late and not _PRONOUNS.match(sentence, captured(late)[0])
    return late if is_named else _opening_name(text, sentence, body) or late


def _opening_name(text: str, sentence: str, body: int) -> re.Match[str] | None:
    """The name that opens a sentence in which the author has no part, but for "my daughter" beside it."""
    introduction = _RELATIVES.match(sentence, body)
    if not (word := _OPENING_WORD.match(sentence, introduction.end() if introduction else body)):
        return None
    apposition = _RELATIVES.match(sentence, word.end(1) + 2) if word[0].endswith(",") else None
    is_name = word[1] in given_names() or ((introduction or apposition) and is_name_word(text, *word.span(1)))
    rest = apposition.end() if apposition else word.end(1)
    is_subject = introduction or apposition or word[0].endswith(" ")
    return word if is_name and is_subject and not _FIRST_PERSON.search(sentence, rest) else None


def _antecedent(utterance: Utterance, pronoun: int) -> str | None:
    """The person mentioned in the words before a pronoun, if there is just one."""
    sentences = utterance.touching(max(0, pronoun - _ANTECEDENT_CHARACTERS), pronoun)
    people: dict[str, str] = {}
    for start, end in (utterance.sentences[index] for index in sentences):
        text, sentence = utterance.text[start:end], unaccented(utterance.masked[start:end])
        mentions = [match.span() for match in _WORD.finditer(sentence) if match[0] in given_names()]
        mentions = [span for span in mentions if text[span[0]].isupper()]
        matches = (*_RELATIVES.finditer(sentence), _person(text, sentence, skip_lead_in(sentence)))
        for first, last in (*mentions, *(captured(match) for match in matches if match)):
            if start + last <= pronoun and (name := name_at(text, first, last)):
                people[fold(name)] = name
    return next(iter(people.values())) if len(people) == 1 else None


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
