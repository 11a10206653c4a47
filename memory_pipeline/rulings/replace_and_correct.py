"""A person's or an agent's word on whether one fact replaces another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.ingest import remember
from memory_pipeline.read.view import View
from memory_pipeline.rulings import retract_and_confirm
from memory_pipeline.rulings.record import log_ruling
from memory_pipeline.schema.claims import Claim
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Origin, Source, Stance, Status, Timing
from memory_pipeline.schema.evidence import Message, Span
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.stages.claims import can_back_a_fact, extract_claims
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Partition, month_of
from memory_pipeline.text.terms import terms

LONGEST_CORRECTION = 2000
_NO_SETTING = "is a measurement without its setting. Add what it depends on, such as `with a warm cache`"


def confirm(home: Home, view: View, earlier: FactVersion, later: FactVersion, pin: bool | None) -> None:
    """The later fact is verified, and takes the earlier one's place, in the profile too."""
    if pin is None and earlier.pinned and view.lookup.holds(later):
        pin = True
    with home.log.transaction():
        retract_and_confirm.confirm(home, view, later.id, pin)
        _link_facts(home, view, earlier, later, replaces=True)


def deny(home: Home, view: View, earlier: FactVersion, later: FactVersion) -> None:
    """Both stand, whatever a judge says of them from now on."""
    if earlier.group_id == later.group_id and all(map(_gives_a_value, (earlier, later))):
        raise BadInput(
            f"{earlier.id} and {later.id} give two values for one thing, so they can't both stand. "
            "Use `memory-pipeline retract` on the wrong one."
        )
    _link_facts(home, view, earlier, later, replaces=False)


def replace_fact(home: Home, view: View, fact_id: str, log_message: Callable[[], str]) -> str:
    """Log a message, and that it replaces the fact. Then it is a fact itself, whatever the judges make of it."""
    earlier = retract_and_confirm.fact_version(view, fact_id)
    with home.log.transaction():
        head, id = home.log.head(), log_message()
        message = home.log.messages_by_id(view.space, [id]).get(id)
        if not message or not can_back_a_fact(message):
            raise BadInput(
                "The message was not stored: it can't become a fact, so it can't replace one. Leave out `replaces`, "
                "or store words of the user, a tool or another person that are not private."
            )
        if id in earlier.evidence_ids:
            raise BadInput(f"That message is behind {fact_id} itself. Give the words that hold now.")
        span, is_relayed = _replacing_span(message, earlier), message.origin == Origin.RELAYED
        _link(home, view, earlier, [span], by="agent" if is_relayed else "person", replaces=True)
        if message.position <= head:  # it was stored before, and a run may have dropped its words
            home.log.touch([Partition(view.space, month_of(message))], home.log.head(), restate=True)
    if _has_ended(view, earlier):
        progress.notice(f"{fact_id} no longer held, so the message is stored and replaces nothing.")
    elif earlier.pinned or (is_relayed and earlier.verified_at):
        progress.notice(f"A person confirmed {fact_id}, so it stands, and the change will wait in `review`.")
    elif not _as_own_words(message, span):
        progress.notice(f"The message {_NO_SETTING}. It is stored, and replaces nothing.")
    return id


def correct(home: Home, view: View, fact_id: str, text: str) -> str:
    """Returns the id of the message that holds the new words. It has the labels of the one that it corrects."""
    if not isinstance(text, str) or not 0 < len(text := text.strip()) <= LONGEST_CORRECTION:
        raise BadInput(f"The correction was not stored. Give its text in 1 to {LONGEST_CORRECTION:,} characters.")
    earlier = retract_and_confirm.fact_version(view, fact_id)
    if _has_ended(view, earlier):
        current = view.lookup.current(earlier)
        remedy = f"Correct {current.id}, which replaced it" if current is not earlier else "Say it anew with `remember`"
        raise BadInput(f"{fact_id} no longer holds. {remedy}.")
    if text == earlier.quote:
        raise BadInput(f"{fact_id} says just that. To verify it, use `memory-pipeline confirm {fact_id}`.")
    source = view.quotes(claims=[earlier.claim_id])[0].message
    with home.log.transaction():
        id = remember(
            home,
            text,
            space=view.space,
            id=derive_id("", fact_id, home.log.head()),  # the same words may be wanted twice at one moment
            project=source.project,
            conversation=source.conversation,
            speaker=source.speaker if source.role is Source.USER else None,
            origin=Origin.CONFIRMED,
            tags=source.tags,
            metadata=source.metadata,
        )
        message = home.log.messages_by_id(view.space, [id])[id]
        whole = Span(id, 0, len(message.text))
        if not _as_own_words(message, whole):
            raise BadInput(f"The correction {_NO_SETTING}.")
        log_ruling(home, view, Action.CONFIRM, [whole], pin=earlier.pinned)
        _link(home, view, earlier, [whole], by="person", replaces=True)
    return id


def _link_facts(home: Home, view: View, earlier: FactVersion, later: FactVersion, *, replaces: bool) -> None:
    spans = [quote.span for quote in view.quotes(claims=later.claim_ids)]
    own = [span for span in spans if span.evidence_id not in earlier.evidence_ids]
    _link(home, view, earlier, own or spans, by="person", replaces=replaces)


def _link(home: Home, view: View, earlier: FactVersion, later: Sequence[Span], *, by: str, replaces: bool) -> None:
    messages = sorted({span.evidence_id for span in later})
    retract_and_confirm.rule_on(home, view, earlier, Action.LINK, also=later, later=messages, by=by, replaces=replaces)


def _replacing_span(message: Message, earlier: FactVersion) -> Span:
    """Of several sentences, the one that is most about the earlier fact. If none is a claim, the whole message."""
    words = set(terms(earlier.quote))

    def fit(claim: Claim) -> tuple[int, float]:
        return len(words.intersection(terms(claim.quote))), claim.worth or 0.0

    claims = [claim for claim in extract_claims([message]).claims if claim.stance in (Stance.ASSERTED, Stance.SLIGHT)]
    if best := max(claims, key=fit, default=None):
        return Span(message.id, best.start, best.end)
    return Span(message.id, len(message.text) - len(message.text.lstrip()), len(message.text.rstrip()))


def _as_own_words(message: Message, span: Span) -> list[Claim]:
    return extract_claims([replace(message, text=message.text[span.start : span.end], origin=Origin.CONFIRMED)]).claims


def _has_ended(view: View, version: FactVersion) -> bool:
    """A state that was told as past has no successor, and its words can still be put right."""
    return version.retracted or (bool(version.superseded_by) and view.lookup.status(version) is not Status.DISPUTED)


def _gives_a_value(version: FactVersion) -> bool:
    return version.timing is Timing.PRESENT and version.stance is Stance.ASSERTED and version.object is not None
