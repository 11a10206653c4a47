"""The local extractor. It selects the sentences worth keeping, so each quote is its own claim.

A message's claims depend on that message alone, so no order of importing can change them.
"""

from collections.abc import Iterable, Iterator, Sequence

from memory_pipeline.schema.claims import Claim, Extraction, Quarantined
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Kind, Origin, Source, Stance
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.admission import Candidate, Refusal, admit_asserted, admit_confirmed, can_back_a_fact
from memory_pipeline.stages.extraction.decisions import assent, is_proposal
from memory_pipeline.stages.extraction.passage import Passage
from memory_pipeline.stages.extraction.selection import classify, select
from memory_pipeline.text import languages

__all__ = ["can_back_a_fact", "extract_claims", "fingerprint", "is_proposal"]

_LANGUAGE_FILES = ("sentences", "grammar", "voice", "mood", "claims", "passing", "admission")
_RULES_VERSION = 3  # raise it when a change of code alters what is extracted


def fingerprint() -> str:
    """Changes when the same messages would give other claims."""
    return derive_id("", _RULES_VERSION, languages.fingerprint(*_LANGUAGE_FILES))


def extract_claims(messages: Iterable[Message], trusted_origins: Sequence[str] = ()) -> Extraction:
    """The claims of these messages, and those that admission held back."""
    extraction = Extraction([], [])
    for message in messages:
        if not can_back_a_fact(message, trusted_origins) or not message.text.strip():
            continue
        passage = Passage(message.text)
        verdicts = [_confirmed(message, passage)] if message.origin == Origin.CONFIRMED else _selected(message, passage)
        for verdict in verdicts:
            if isinstance(verdict, Quarantined):
                extraction.quarantined.append(verdict)
            else:
                _keep_widest(extraction.claims, verdict)
    return extraction


def _confirmed(message: Message, passage: Passage) -> Claim | Quarantined:
    start, end = len(message.text) - len(message.text.lstrip()), len(message.text.rstrip())
    kind, _ = classify(passage.masked)
    return admit_confirmed(message, passage, Candidate(start, end, kind))


def _selected(message: Message, passage: Passage) -> Iterator[Claim | Quarantined]:
    if message.role is Source.USER and (yes := assent(passage)):
        yield admit_asserted(message, passage, Candidate(*yes, Kind.DECISION, stance=Stance.ASSENT), yes)
    for part in select(passage, is_typed=message.role is Source.USER):
        kind, stance = classify(passage.masked[part.start : part.end], part.mood)
        candidate = Candidate(part.start, part.end, kind, stance=stance)
        verdict = admit_asserted(message, passage, candidate, (part.start, part.end))
        # A clause that can't be parted from its question is no claim, and gives a person nothing to review.
        if not (isinstance(verdict, Quarantined) and verdict.reason == Refusal.QUESTION):
            yield verdict


def _keep_widest(claims: list[Claim], claim: Claim) -> None:
    """Add a claim. Where admission widened one over its neighbour, only the wider stays."""
    if claims and (claims[-1].space, claims[-1].evidence_id) == (claim.space, claim.evidence_id):
        if claims[-1].start <= claim.start and claim.end <= claims[-1].end:
            return
        if claim.start <= claims[-1].start and claims[-1].end <= claim.end:
            claims.pop()
    claims.append(claim)
