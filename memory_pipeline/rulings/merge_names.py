"""A person's word on which names are one person."""

from difflib import get_close_matches

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.read.view import View
from memory_pipeline.rulings.record import log_ruling
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.stages.people import Naming, name_digest, name_key
from memory_pipeline.store.home import Home


def merge(home: Home, view: View, name: str, into: str) -> None:
    """Of two names that are one person already, `into` becomes the one that is shown."""
    merged, kept = _known(view, name), Naming(OWNER, OWNER) if name_key(into) == OWNER else _known(view, into)
    if name_key(name) == name_key(into):
        raise BadInput(f"{name!r} and {into!r} are one name. Give two.")
    _rule(home, view, merged.name, kept.name if kept.subject == merged.subject else kept.subject)


def split(home: Home, view: View, name: str) -> None:
    _rule(home, view, _known(view, name).name, None)


def _rule(home: Home, view: View, name: str, same_as: str | None) -> None:
    if name_key(name) == OWNER:
        raise BadInput(f"`{OWNER}` is the space's owner, and stays so. Merge the other name into `{OWNER}`.")
    other = same_as and name_digest(view.space, same_as)
    log_ruling(home, view, Action.NAME, [], name=name_digest(view.space, name), same_as=other)


def _known(view: View, name: str) -> Naming:
    if naming := view.names.get(name_key(name)):
        return naming
    close = get_close_matches(name_key(name)[:100], list(view.names), 1)
    guess = "".join(f"Did you mean {view.names[key].name!r}? " for key in close)
    raise NotFound(f"Space {view.space!r} has no fact about {name!r}. {guess}`memory-pipeline people` lists the names.")
