"""Which statements are worth remembering, and of what kind they are."""

import re
from enum import IntEnum

from memory_pipeline.schema.enums import Kind, Stance
from memory_pipeline.stages.extraction.cues import Cue
from memory_pipeline.stages.extraction.joining import join_related
from memory_pipeline.stages.extraction.mood import Mood, Part, is_lasting, parts_of
from memory_pipeline.stages.extraction.occasion import Occasion, is_deep_inside
from memory_pipeline.stages.extraction.passage import Passage
from memory_pipeline.stages.extraction.passing import is_about_the_task, is_consulting, is_status
from memory_pipeline.stages.extraction.words import concreteness, has_content, is_vague
from memory_pipeline.text.languages import HAN

_FIRST_PERSON = Cue("claims", "first_person")
_SINGULAR = Cue("claims", "first_person_singular")
_SPEAKER_AS_SUBJECT = Cue("claims", "speaker_as_subject")
_IMPLIED_SELF = Cue("claims", "implied_self")
_SECOND_PERSON = Cue("claims", "second_person")
_SMALL_TALK = Cue("claims", "small_talk")
_REMARKS = Cue("claims", "remarks")
_INTENTIONS = Cue("claims", "intentions")
_PRINTOUTS = Cue("claims", "printouts")
_OBJECTIONS = Cue("mood", "objections")
_MOODS = Cue("claims", "moods")
_CORRECTIONS = Cue("claims", "corrections")
_CLOSINGS = Cue("claims", "closings")
_RULES = Cue("claims", "rules")
_TIMES = Cue("claims", "times")
_FINITE_VERBS = Cue("claims", "finite_verbs")
_NARRATIVE = Cue("claims", "narrative")
_DRAFTS = Cue("claims", "drafts")
_DECISIONS = Cue("claims", "decisions")
_LESSONS = Cue("claims", "lessons")
_KINDS = {
    Kind.PREFERENCE: Cue("claims", "preferences"),
    Kind.PLAN: Cue("claims", "plans"),
    Kind.EVENT: Cue("claims", "events"),
}

# A number, a title, an identifier, a name that is not someone being addressed, or a foreign term in Chinese.
_PARTICULAR = re.compile(
    rf"[\d`_《]|\w[./]\w|[a-z] [\"“]|[a-z] (?!I\b)[A-Z]|[A-Za-z][A-Z]|[{HAN}] ?[A-Za-z]|[A-Za-z] ?[{HAN}]"
)
_BARE_QUOTATION = re.compile(r'"_+"(?:\W*| ?[-—–~].*)')
_ADDRESSEE = re.compile(r", [A-Z][a-z]+[.!]*$")
_RUNS_ON = re.compile(rf"[A-Za-z] [{HAN}]|[{HAN}]{{2}}")
_FIGURE = re.compile(r"\d")
_TERSE_BYTES = 40  # bytes, as a Chinese character says as much as three letters


class Worth(IntEnum):
    NOTHING = 0
    PASSABLE = 1  # kept only if the message says nothing better
    CLEAR = 2


def select(passage: Passage, *, is_typed: bool) -> list[Part]:
    """The parts of a message to keep: all that are clearly worth it, or else the fullest passable one.

    How the work stands is chatter when a person types it, and is the very news of a tool that reports it.
    """
    read = {span: parts_of(passage, span) for span in passage.prose if not is_deep_inside(passage, *span)}
    if not any(part.asserts for parts in read.values() for part in parts):
        return []  # most messages end here, before the dearer question of whose words they hold
    occasion = Occasion(passage, [part for parts in read.values() for part in parts])
    parts = join_related(passage, [part for span in passage.sentences for part in read.get(span, ())])
    rated = [(part, _worth(passage, part, occasion, is_typed)) for part in parts if part.asserts]
    if clear := [part for part, worth in rated if worth is Worth.CLEAR]:
        return clear
    passable = [part for part, worth in rated if worth is Worth.PASSABLE and not occasion.sets_a_task]
    return sorted(passable, key=lambda part: -concreteness(passage.masked[part.body : part.end]))[:1]


def classify(text: str, mood: Mood = Mood.STATEMENT) -> tuple[Kind, Stance]:
    """The kind of a folded statement, and whether it is only a draft."""
    stance = Stance.DRAFT if _DRAFTS.search(text) else Stance.ASSERTED
    if _DECISIONS.search(text):
        return Kind.DECISION, stance
    if _LESSONS.search(text):
        return Kind.LESSON, stance
    if stance is Stance.DRAFT:
        return Kind.PLAN, stance
    # The first cue belongs to the main verb: "I went to a cafe that I love" is an event.
    found = [(match.start(), kind) for kind, cue in _KINDS.items() if (match := cue.search(text))]
    position, kind = min(found, key=lambda cue: cue[0], default=(len(text), Kind.FACT))
    if (mood is Mood.STANDING_ORDER and (kind, position) != (Kind.PLAN, 0)) or _RULES.search(text):
        return Kind.PREFERENCE, stance
    return kind, stance


def _worth(passage: Passage, part: Part, occasion: Occasion, is_typed: bool) -> Worth:
    whole, body = passage.masked[part.start : part.end], passage.masked[part.body : part.end]
    if _CLOSINGS.match(body) or _MOODS.match(body):
        return Worth.CLEAR
    if _says_nothing(passage, part):
        return Worth.NOTHING
    if part.mood is Mood.STANDING_ORDER:
        is_for_one_task = occasion.is_commission and (occasion.is_document or not is_lasting(body))
        return Worth.NOTHING if is_for_one_task or _SMALL_TALK.match(body) else Worth.CLEAR
    worth = _worth_of_statement(passage, part, occasion)
    if not worth or is_about_the_task(whole, body, occasion) or (is_typed and is_status(whole, body)):
        return Worth.NOTHING
    return Worth.NOTHING if is_consulting(body, occasion) and not _is_specific(passage, part) else worth


def _worth_of_statement(passage: Passage, part: Part, occasion: Occasion) -> Worth:
    whole, body = passage.masked[part.start : part.end], passage.masked[part.body : part.end]
    if _CORRECTIONS.match(whole):
        return Worth.CLEAR
    if occasion.is_document and not (_SINGULAR.search(body) or _DECISIONS.search(body)):
        return Worth.NOTHING  # the "we" of a long text is mostly its publisher
    if _SECOND_PERSON.match(body) and not _SINGULAR.search(body) and not _is_know_how(whole):
        return Worth.NOTHING  # it is about the listener, even with a "we" in it
    if (self_at := _first_word_about_self(body)) is not None:
        return _worth_about_self(passage, part, self_at)
    if _SMALL_TALK.match(body):
        return Worth.NOTHING
    if _PRINTOUTS.search(body) and not _LESSONS.search(whole):
        return Worth.NOTHING
    if not occasion.is_document and _is_know_how(whole):
        return Worth.CLEAR
    if occasion.is_impersonal:
        return Worth.NOTHING
    if _IMPLIED_SELF.match(body) and (not _SECOND_PERSON.search(body) or concreteness(body, most=3) > 2):
        return _worth_about_self(passage, part, 0)
    is_stray_line = occasion.shows_output and not body.endswith((".", "!", "。", "！"))
    return Worth.NOTHING if is_stray_line else _worth_about_the_world(passage, part)


def _is_know_how(statement: str) -> bool:
    return any(cue.search(statement) for cue in (_DECISIONS, _LESSONS, _DRAFTS, _RULES))


def _says_nothing(passage: Passage, part: Part) -> bool:
    """Whether a part is empty words, a heading, a bare quotation or an objection of the moment."""
    body = passage.masked[part.body : part.end]
    if body.rstrip("*").endswith((":", "：")) or _BARE_QUOTATION.fullmatch(body) or _OBJECTIONS.match(body):
        return True
    if part.start < part.body and _OBJECTIONS.match(passage.masked[part.start : part.end]):
        return True
    addressee = _ADDRESSEE.search(passage.text, part.body, part.end)
    if addressee and not _CORRECTIONS.match(body):
        body = body[: addressee.start() - part.body]
    return not has_content(body)


def _worth_about_self(passage: Passage, part: Part, self_at: int) -> Worth:
    body = passage.masked[part.body : part.end]
    is_terse = len(body.encode(errors="replace")) <= _TERSE_BYTES
    if is_terse and len(passage.sentences) == 1 and not _SECOND_PERSON.search(body):
        return Worth.CLEAR
    concrete = concreteness(body, most=2)
    is_comment = _SECOND_PERSON.search(body) or (self_at > 0 and _REMARKS.match(body))
    is_thin = concrete < (1 if is_terse else 2)
    # "It helps me face any obstacle" only reflects on something else, in words that would fit anything.
    is_musing = self_at > 0 and not _tells_of_the_speaker(body) and is_vague(body)
    if not (is_thin or is_comment or is_musing or _INTENTIONS.match(body)):
        return Worth.CLEAR
    if _is_specific(passage, part):
        return Worth.CLEAR if concrete else Worth.PASSABLE
    return Worth.PASSABLE if concrete > (1 if is_musing or is_comment else 0) else Worth.NOTHING


def _tells_of_the_speaker(body: str) -> bool:
    """Whether a clause with the speaker as its subject holds anything concrete."""
    subject = _SPEAKER_AS_SUBJECT.search(body)
    return bool(subject and concreteness(body[subject.start() :], most=1))


def _worth_about_the_world(passage: Passage, part: Part) -> Worth:
    body = passage.masked[part.body : part.end]
    if _SECOND_PERSON.search(body) or _FIRST_PERSON.match(body) or _REMARKS.search(body):
        return Worth.NOTHING
    if _RUNS_ON.match(passage.text, part.end - 1):
        return Worth.NOTHING  # it only names what the request after it is about
    has_substance = concreteness(body, most=2) > 1
    if not _FINITE_VERBS.search(body):
        # A fragment may answer a question. Without a full stop it is a heading, an item of a list or a search.
        is_complete = body.endswith((".", "!")) or (len(passage.sentences) == 1 and _FIGURE.search(body))
        return Worth.PASSABLE if has_substance and is_complete else Worth.NOTHING
    if has_substance and _is_specific(passage, part):
        return Worth.CLEAR
    if is_vague(body) and not _is_specific(passage, part):
        return Worth.NOTHING
    return Worth.PASSABLE if has_substance or _NARRATIVE.search(body) else Worth.NOTHING


def _is_specific(passage: Passage, part: Part) -> bool:
    named = _PARTICULAR.search(passage.text, part.body, part.end)
    return bool(named or _TIMES.search(passage.masked[part.body : part.end]))


def _first_word_about_self(body: str) -> int | None:
    """Where a clause tells something about the speaker, beyond keeping the conversation going."""
    chatter_end = 0
    for pronoun in _FIRST_PERSON.finditer(body):
        if pronoun.start() < chatter_end:
            continue
        if chatter := _SMALL_TALK.match(body, pronoun.start()):
            chatter_end = chatter.end()
        elif has_content(body[pronoun.start() :]) or not chatter_end:
            return pronoun.start()
    return None
