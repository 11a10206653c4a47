"""The local extractor. It selects the sentences worth keeping, so each quote is its own claim.

A message's claims depend on that message alone, so no order of importing can change them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memory_pipeline.judges import BY_WORDS, Judgement, Judges, Text
from memory_pipeline.judges.labels import Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.claims import Claim, Extraction, Quarantined
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Kind, Origin, Source, Stance
from memory_pipeline.schema.evidence import Message, Ruling
from memory_pipeline.stages.extraction.authorship import Utterance
from memory_pipeline.stages.extraction.decisions import assent, bare_answer, is_proposal
from memory_pipeline.stages.extraction.mood import Part
from memory_pipeline.stages.extraction.worth_keeping import kind_of, parts_to_judge, select, words_to_judge
from memory_pipeline.stages.quarantine import Candidate, Refusal, admit_asserted, admit_confirmed, can_back_a_fact
from memory_pipeline.text import languages

__all__ = ["can_back_a_fact", "extract_claims", "fingerprint", "is_proposal", "ruled_claims", "texts_to_judge"]

_KEEPING_ACTIONS = frozenset({Action.CONFIRM, Action.RETRACT, Action.ASSUME, Action.LINK})
_LANGUAGE_FILES = ("sentences", "clauses", "verbs", "grammar", "voice", "mood", "claims", "admission")
_RULES_VERSION = 7  # raise it when a change of code alters what is extracted
_MESSAGES_A_STEP = 4096


def fingerprint() -> str:
    """Changes when the same messages and judges would give other claims."""
    return derive_id("", _RULES_VERSION, languages.fingerprint(*_LANGUAGE_FILES))


def extract_claims(
    messages: Iterable[Message], trusted_origins: Sequence[str] = (), judges: Judges = BY_WORDS
) -> Extraction:
    """The claims of these messages, and those that admission held back."""
    extraction = Extraction([], [])
    backing = (message for message in messages if can_back_a_fact(message, trusted_origins) and message.text.strip())
    while step := [(message, Utterance(message.text)) for message in islice(backing, _MESSAGES_A_STEP)]:
        parts = [_parts(message, utterance) for message, utterance in step]
        texts = [
            Text(message.space, message.id, words_to_judge(utterance, part))
            for (message, utterance), own in zip(step, parts, strict=True)
            for part in own
        ]
        judgements = iter(judges.sentences(texts))
        for (message, utterance), own in zip(step, parts, strict=True):
            judged = list(zip(own, judgements, strict=False))
            is_confirmed = message.origin == Origin.CONFIRMED
            for verdict in [_confirmed(message, utterance)] if is_confirmed else _selected(message, utterance, judged):
                if isinstance(verdict, Quarantined):
                    extraction.quarantined.append(verdict)
                else:
                    _keep_widest(extraction.claims, verdict)
    return extraction


def texts_to_judge(messages: Iterable[Message], trusted_origins: Sequence[str]) -> list[Text]:
    """What `extract_claims` asks the judges about."""
    return [
        Text(message.space, message.id, words_to_judge(utterance, part))
        for message in messages
        if can_back_a_fact(message, trusted_origins) and message.text.strip()
        for utterance in [Utterance(message.text)]
        for part in _parts(message, utterance)
    ]


def ruled_claims(
    messages: Sequence[Message], claims: Sequence[Claim], rulings: Iterable[Ruling], trusted_origins: Sequence[str]
) -> list[Claim]:
    """A claim for each span of one space that a person ruled on and no claim covers, known from the ruling.

    So what was confirmed stays a fact when other judges would drop it.
    """
    by_id = {message.id: message for message in messages}
    ruled = [
        (span, ruling)
        for ruling in rulings
        if ruling.action in _KEEPING_ACTIONS
        for span in ruling.spans
        if span.start < span.end and span.evidence_id in by_id
    ]
    covered = defaultdict(list)
    for claim in claims if ruled else ():
        if claim.stance not in (Stance.ASSENT, Stance.ANSWER):
            covered[claim.evidence_id].append((claim.start, claim.end))
    taken = {claim.id for claim in claims} if ruled else set()
    added = []
    for span, ruling in ruled:
        message = by_id[span.evidence_id]
        if any(start < span.end and span.start < end for start, end in covered[message.id]):
            continue
        kind = kind_of(judge_by_words(message.text[span.start : span.end]))
        candidate = Candidate(span.start, span.end, kind, known_from=ruling.observed_at)
        verdict = admit_confirmed(message, Utterance(message.text), candidate)
        if isinstance(verdict, Claim) and verdict.id not in taken and can_back_a_fact(message, trusted_origins):
            added.append(verdict)
            covered[message.id].append((span.start, span.end))
    return added


def _parts(message: Message, utterance: Utterance) -> list[Part]:
    return [] if message.origin == Origin.CONFIRMED else parts_to_judge(utterance)


def _confirmed(message: Message, utterance: Utterance) -> Claim | Quarantined:
    start, end = len(message.text) - len(message.text.lstrip()), len(message.text.rstrip())
    return admit_confirmed(message, utterance, Candidate(start, end, kind_of(judge_by_words(message.text))))


def _selected(
    message: Message, utterance: Utterance, judged: Sequence[tuple[Part, Judgement]]
) -> Iterator[Claim | Quarantined]:
    selected = select(message, utterance, judged)
    is_typed = message.role is Source.USER and message.origin != Origin.RELAYED
    if is_typed and (yes := assent(utterance)):
        yield admit_asserted(message, utterance, Candidate(*yes, Kind.DECISION, stance=Stance.ASSENT), yes)
    elif is_typed and len(judged) == 1 and (words := bare_answer(utterance)):
        is_reply = judged[0][0].asserts and judged[0][1].use(Use.REQUEST, Use.QUESTION) < 0.8
        if is_reply and not any(each.stance is not Stance.SLIGHT for each in selected):
            answer = admit_asserted(
                message,
                utterance,
                Candidate(*words, Kind.FACT, stance=Stance.ANSWER, worth=round(judged[0][1].worth, 2)),
                words,
            )
            yield from [answer] if isinstance(answer, Claim) else []
            return
    for start, end, kind, stance, worth in selected:
        candidate = Candidate(start, end, kind, stance=stance, worth=worth)
        verdict = admit_asserted(message, utterance, candidate, (start, end))
        # A clause that can't be parted from its question is no claim, and gives a person nothing to review.
        if isinstance(verdict, Claim) or (verdict.reason != Refusal.QUESTION and stance is not Stance.SLIGHT):
            yield verdict


def _keep_widest(claims: list[Claim], claim: Claim) -> None:
    """Add a claim. Where admission widened one over its neighbour, only the wider stays."""
    if claims and (claims[-1].space, claims[-1].evidence_id) == (claim.space, claim.evidence_id):
        if claims[-1].start <= claim.start and claim.end <= claims[-1].end:
            return
        if claim.start <= claims[-1].start and claims[-1].end <= claim.end:
            if claim.stance is Stance.SLIGHT and claims[-1].stance is Stance.ASSERTED:
                return
            claims.pop()
    claims.append(claim)
