"""A person's answer to what `review` lists. Words that they adopt become a message of their own."""

from dataclasses import replace
from typing import NamedTuple

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.importers.ingest import remember
from memory_pipeline.read.facts.links import ends_of
from memory_pipeline.read.review_queue import span_of
from memory_pipeline.read.view import View
from memory_pipeline.rulings import replace_and_correct, retract_and_confirm
from memory_pipeline.rulings.record import log_ruling
from memory_pipeline.schema.enums import Action, Origin, Source, Status
from memory_pipeline.schema.evidence import Message, Span
from memory_pipeline.stages.claims import extract_claims
from memory_pipeline.store.home import Home


class _Held(NamedTuple):
    message: Message
    words: str
    span: Span


def confirm(home: Home, view: View, id: str, *, pin: bool | None, condition: str | None) -> str:
    """Returns the fact's id, or the id of the message that holds the adopted words."""
    view = view.around(id)
    if (pair := ends_of(view, id)) or view.version(id):
        if condition is not None:
            raise BadInput(f"{id} is a fact already. A condition is for a number in quarantine: see `review`.")
        if pair:
            replace_and_correct.confirm(home, view, *pair, pin)
        else:
            retract_and_confirm.confirm(home, view, id, pin)
        return id
    held = _held(view, id)
    text = _with_condition(held.words.strip(), condition)
    trial = replace(held.message, text=text, role=Source.USER, origin=Origin.CONFIRMED)
    if extract_claims([trial]).quarantined:
        raise BadInput(f'"{held.words}" is a measurement without its setting. Give that with --condition.')
    log = home.log
    with log.transaction():
        source = held.message
        speaker = source.speaker if source.role is Source.USER else None
        evidence_id = remember(
            home, text, space=view.space, project=source.project, speaker=speaker, origin=Origin.CONFIRMED
        )
        stored = log.messages_by_id(view.space, [evidence_id])[evidence_id]
        log_ruling(home, view, Action.DISMISS, [held.span], adopted_as=evidence_id)
        whole = Span(evidence_id, 0, len(stored.text))
        log_ruling(home, view, Action.CONFIRM, [whole], pin=bool(pin))
    return evidence_id


def dismiss(home: Home, view: View, id: str) -> None:
    """Turn down one side of a dispute, a change to the profile, a link, a held claim or an imported memory."""
    view = view.around(id)
    if pair := ends_of(view, id):
        replace_and_correct.deny(home, view, *pair)
    elif not (version := view.version(id)):
        log_ruling(home, view, Action.DISMISS, [_held(view, id).span])
    elif view.lookup.status(version) is Status.DISPUTED:
        retract_and_confirm.rule_on(home, view, version, Action.OVERRULE)
    else:
        raise BadInput(
            f"{id} is not in dispute. To withdraw it, use `memory-pipeline retract {id} REASON`. To undo one of its "
            f"links, dismiss the link's id, which `memory-pipeline why {id}` shows."
        )


def _held(view: View, id: str) -> _Held:
    quarantine = view.quarantine()
    found = [held for held in quarantine if held.id == id] or [held for held in quarantine if held.evidence_id == id]
    if len(found) > 1:
        raise BadInput(f"Message {id} has several claims in quarantine. Name one: {', '.join(q.id for q in found)}.")
    if message := view.message(found[0].evidence_id if found else id):
        if found:
            return _Held(message, found[0].quote, span_of(found[0]))
        if message.origin == Origin.IMPORTED_MEMORY:
            return _Held(message, message.text, Span(id, 0, len(message.text)))
    raise NotFound(
        f"Space {view.space!r} has no fact, link, quarantined claim or imported memory {id!r}. "
        "`memory-pipeline facts` and `memory-pipeline review --imported` list the ids."
    )


def _with_condition(words: str, condition: str | None) -> str:
    if condition is None:
        return words
    if not condition.strip():
        raise BadInput("The condition is empty. Say what the number depends on, such as `with a warm cache`.")
    return f"{words} [{' '.join(condition.replace('[', '(').replace(']', ')').split())}]"
