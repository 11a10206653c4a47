"""Which parts of a message to keep, given what the judges made of each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memory_pipeline.judges import Judgement
from memory_pipeline.judges.labels import KEPT_USES, Trait, Use
from memory_pipeline.schema.enums import Kind, Origin, Source, Stance
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.extraction.authorship import Utterance
from memory_pipeline.stages.extraction.conditions import is_measurement
from memory_pipeline.stages.extraction.cues import Cue
from memory_pipeline.stages.extraction.mood import Mood, Part, parts_of
from memory_pipeline.stages.extraction.sentence_joins import join_related
from memory_pipeline.stages.extraction.words import has_content

WORTH_KEEPING = 0.5
WORTH_A_LINK = 0.01  # below `WORTH_KEEPING`, a sentence is kept only if it changes a fact
_STORY_CHARACTERS = 90
_WORTH_BEYOND_DOUBT = 0.75  # asked of a question, and of a sentence in a document
_SURELY_UNASSERTED = 0.6
_TRAIT_SHOWS = 0.2
_LONGEST_JOINED = 280
_FRAGMENT_BYTES = 20
_BARE_QUESTION_BYTES = 48
_DOCUMENT_CHARACTERS = 1200
_BOOK_CHARACTERS = 4000
_COVER_NOTE_CHARACTERS = 500
_OWN_FIGURE = re.compile(r"(?:\b(?:my|our) |我们?的)[^,，]{0,24}\d")
_TELL_NOTHING = (Use.QUESTION, Use.REQUEST, Use.VENTING, Use.HYPOTHETICAL)
_ADDRESSEE = re.compile(r"(?<=[a-z]), [A-Z][a-z]+(?=[,.!]|$)")
_LINE_BREAK = re.compile(r"\S\s*\n")

_SINGULAR = Cue("claims", "first_person_singular")
_CORRECTIONS = Cue("claims", "corrections")
_DRAFTS = Cue("claims", "drafts")
_PERSONAS = Cue("voice", "personas")
_COMMISSIONS = Cue("voice", "commissions")
_KINDS = {
    Use.PREFERENCE: Kind.PREFERENCE,
    Use.DECISION: Kind.DECISION,
    Use.LESSON: Kind.LESSON,
    Use.EVENT: Kind.EVENT,
    Use.PLAN: Kind.PLAN,
}


class Selected(NamedTuple):
    start: int
    end: int
    kind: Kind
    stance: Stance
    worth: float


def parts_to_judge(utterance: Utterance) -> list[Part]:
    """The author's own sentences, in parts. A sentence that was cut follows its parts once more, whole."""
    parts: list[Part] = []
    wholes = []
    for start, end in utterance.sentences:
        if not _is_deep_inside(utterance, start, end):
            parts += (own := parts_of(utterance, (start, end)))
            if len(own) > 1:
                wholes.append(Part(start, own[0].body, end, next(part.mood for part in own if not part.asserts)))
    return [part for part in (*join_related(utterance, parts), *wholes) if _says_something(utterance, part)]


def kind_of(judgement: Judgement) -> Kind:
    return _KINDS.get(judgement.likeliest(KEPT_USES), Kind.FACT)


def select(message: Message, utterance: Utterance, judged: Sequence[tuple[Part, Judgement]]) -> list[Selected]:
    """In the order of the text. Where two overlap, the caller keeps the wider."""
    is_commission = _is_commission(utterance, judged)
    chosen: list[Selected] = []
    for part, judgement in judged:
        kind, worth = kind_of(judgement), _worth(message, utterance, part, judgement)
        if judgement.use(Use.PASTED, Use.HYPOTHETICAL) > _SURELY_UNASSERTED:
            # Its statement was judged without the words that hand it over or suppose it.
            chosen = [each for each in chosen if not (part.start <= each.start and each.end <= part.end)]
        if is_commission and not _SINGULAR.search(utterance.masked[part.start : part.end]):
            continue  # a rule for one piece of writing, or its material
        stance = Stance.ASSERTED if worth >= WORTH_KEEPING else Stance.SLIGHT
        draft = part.asserts and _DRAFTS.search(utterance.masked[part.start : part.end])
        if draft and (stance is Stance.ASSERTED or draft[0].endswith((":", "："))):
            kind, stance = Kind.PLAN, Stance.DRAFT
        elif draft or worth < WORTH_A_LINK:
            continue
        inner = [each for each in chosen if part.start <= each.start and each.end <= part.end]
        if inner and (stance is Stance.SLIGHT or (kind is not Kind.PREFERENCE and _any_kept(inner))):
            continue  # its statement stands without the asking
        found = Selected(part.start, part.end, kind, stance, round(judgement.worth, 2))
        chosen = [each for each in chosen if each not in inner]
        if _leans_back(utterance, part, judgement):
            found = _with_what_it_leans_on(utterance, found, chosen, judged)
        chosen.append(found)
    if len(judged) > 1 and len(utterance.text) > _STORY_CHARACTERS and not _any_kept(chosen):
        chosen = _with_the_best_kept(chosen, judged)
    return sorted(chosen)


def words_to_judge(utterance: Utterance, part: Part) -> str:
    """Without the name of whoever is addressed, which would make "I get it, Sam." look like news of Sam."""
    return _ADDRESSEE.sub("", utterance.text[part.start : part.end])


def _with_the_best_kept(chosen: list[Selected], judged: Sequence[tuple[Part, Judgement]]) -> list[Selected]:
    """A longer message often tells something that none of its sentences tells alone. Its best one stands for it."""
    telling = {part.end for part, each in judged if part.asserts and each.likeliest() not in _TELL_NOTHING}
    passable = [each for each in chosen if each.end in telling]
    best = max(passable, key=lambda each: each.worth, default=None)
    return [each._replace(stance=Stance.ASSERTED) if each is best else each for each in chosen]


def _worth(message: Message, utterance: Utterance, part: Part, judgement: Judgement) -> float:
    """The judge's score, in the light of what the judge can't see: the message and where it came from."""
    words, worth = utterance.masked[part.start : part.end], judgement.worth
    if part.mood is Mood.HYPOTHETICAL:
        return 0.0
    if part.mood is Mood.QUESTION:
        # Only a polite standing order, or a long question, can tell something while it asks.
        may_tell = judgement.likeliest() is Use.PREFERENCE or len(words.encode(errors="replace")) > _BARE_QUESTION_BYTES
        if may_tell and worth >= _WORTH_BEYOND_DOUBT:
            return worth
        # "How much tax is due on my 66k salary?" may still change a fact.
        return WORTH_A_LINK if _OWN_FIGURE.search(words) else 0.0
    if message.origin == Origin.RELAYED:
        return 1.0
    if _CORRECTIONS.match(words) and part.asserts:
        return max(worth, WORTH_A_LINK)  # it stands if it corrects something that does
    if message.role is not Source.USER:
        # How things stand this minute is chatter from a person, and is the very news of a tool.
        return worth + judgement.use(Use.MOMENTARY, Use.PASTED)
    if len(utterance.text) > _DOCUMENT_CHARACTERS and "\n" in utterance.text:
        is_own = _SINGULAR.search(words) or judgement.likeliest() is Use.DECISION
        return worth if is_own and worth >= _WORTH_BEYOND_DOUBT else 0.0
    return worth


def _any_kept(selected: Sequence[Selected]) -> bool:
    return any(each.stance is not Stance.SLIGHT for each in selected)


def _says_something(utterance: Utterance, part: Part) -> bool:
    body = utterance.masked[part.body : part.end]
    return any(map(str.isalnum, body)) and not body.rstrip("*").endswith((":", "："))


def _is_commission(utterance: Utterance, judged: Sequence[tuple[Part, Judgement]]) -> bool:
    """Whether the message orders a piece of writing, or casts the assistant in a part."""
    return any(
        _PERSONAS.search(words) or (judgement.likeliest() is Use.REQUEST and _COMMISSIONS.search(words))
        for part, judgement in judged
        if (words := utterance.masked[part.body : part.end])
    )


def _leans_back(utterance: Utterance, part: Part, judgement: Judgement) -> bool:
    body = utterance.masked[part.body : part.end]
    is_fragment = len(body.encode(errors="replace")) <= _FRAGMENT_BYTES and not _SINGULAR.search(body)
    return part.asserts and (
        is_fragment or not has_content(body) or judgement.trait(Trait.NEEDS_CONTEXT) > _TRAIT_SHOWS
    )


def _with_what_it_leans_on(
    utterance: Utterance, found: Selected, chosen: list[Selected], judged: Sequence[tuple[Part, Judgement]]
) -> Selected:
    """ "never floats" joins "all money is ints in cents." A claim that it joins is taken out of `chosen`."""
    before, judgement = next((each for each in reversed(judged) if each[0].end <= found.start), (None, judged[0][1]))
    if (
        not before
        or not before.asserts
        or judgement.likeliest() in (Use.REQUEST, Use.QUESTION)
        or utterance.text[before.end : found.start].strip(" ")
    ):
        return found
    previous = chosen[-1] if chosen and chosen[-1].end == before.end else None
    start = previous.start if previous else before.start
    # A measurement without its setting would take its neighbour into quarantine with it.
    if found.end - start > _LONGEST_JOINED or is_measurement(utterance.text[start : found.end]):
        return found
    if previous:
        chosen.pop()
    lead = previous if previous and _any_kept([previous]) else found
    return lead._replace(start=start, end=found.end)


def _is_deep_inside(utterance: Utterance, start: int, end: int) -> bool:
    """Whether a span lies in the body of a text too long to have been typed. Its sender speaks before and after it."""
    text = utterance.text
    if len(text) <= _BOOK_CHARACTERS:
        return False
    opens = end <= _COVER_NOTE_CHARACTERS and not _LINE_BREAK.search(text, 0, start)
    closes = len(text) - start <= _COVER_NOTE_CHARACTERS and "\n" not in text[end:].rstrip()
    return not (opens or closes)
