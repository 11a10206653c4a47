"""Ends the facts of words that their source no longer stands behind, and brings them back if the words return."""

from collections.abc import Collection
from enum import StrEnum
from fnmatch import fnmatchcase

from memory_pipeline.importers.options import Options
from memory_pipeline.schema.enums import Action, Source
from memory_pipeline.schema.evidence import Message, Ruling, Span
from memory_pipeline.store.log import Log

Key = tuple[str, str]  # a space and a message's id
_RULINGS_A_TRANSACTION = 500


class Reason(StrEnum):
    """Shown as the fact's reason for retraction."""

    LEFT_NOTE = "It was taken out of its note."
    EDITED = "Its message was edited."
    REWOUND = "Its turn was edited or rewound."
    REVERTED = "Its turn was reverted."
    COPY = "It is a copy of an earlier turn."
    MISREAD = "An earlier import misread its message."


class Withdrawals:
    """Collects what one import finds, and logs only where that differs from what the log says already."""

    def __init__(self, log: Log, options: Options) -> None:
        self._log, self._options = log, options
        self._wanted: dict[Key, tuple[tuple[Span, ...], Reason | None]] = {}
        self._logged: dict[str, dict[str, Ruling]] = {}
        self._rewound: set[tuple[str, str | None]] = set()  # the conversations with a newly abandoned turn

    def withdraw(self, message: Message, reason: Reason, *, kept: Collection[str] = ()) -> None:
        """All of a message, or its sentences that are not among the `kept` ones."""
        if not self.counts(message):
            return
        if reason is Reason.EDITED and self._reason_of(message) not in (None, reason):
            return  # all of it is withdrawn already
        spans = tuple(span for span, words in sentences(message) if words not in kept)
        self._wanted[message.space, message.id] = spans, reason
        if reason is Reason.REWOUND and not self.is_withdrawn(message):
            self._rewound.add((message.space, message.conversation))

    def reinstate(self, space: str, id: str) -> None:
        if (space, id) in self._wanted or id in self._in_force(space):
            self._wanted[space, id] = (), None

    def is_withdrawn(self, message: Message) -> bool:
        return message.id in self._in_force(message.space)

    def counts(self, message: Message) -> bool:
        """Whether a message may back a fact. No other needs a ruling."""
        if message.origin is None:
            return message.role is Source.USER
        return any(fnmatchcase(message.origin, glob) for glob in self._options.trusted_origins)

    def settle(self, *, dry_run: bool) -> tuple[int, int]:
        """How many messages lost words, and how many only got some back."""
        self._follow_branches()
        rulings: list[list[Ruling]] = []
        withdrawn = 0
        for (space, id), (spans, reason) in self._wanted.items():
            before = logged.spans if (logged := self._in_force(space).get(id)) else ()
            if spans != before:
                withdrawn += not set(spans) <= set(before)
                # Each message has rulings of its own, and its last one lists all that is withdrawn of it.
                steps = ((Action.REINSTATE, before, None), (Action.WITHDRAW, spans, reason))
                rulings.append([self._ruling(space, *step) for step in steps if step[1]])
        for start in range(0, 0 if dry_run else len(rulings), _RULINGS_A_TRANSACTION):
            with self._log.transaction():
                for steps_of_one in rulings[start : start + _RULINGS_A_TRANSACTION]:
                    for ruling in steps_of_one:
                        self._log.add_ruling(ruling)
        return withdrawn, len(rulings) - withdrawn

    def _reason_of(self, message: Message) -> str | None:
        if wanted := self._wanted.get((message.space, message.id)):
            return wanted[1]
        return logged.note if (logged := self._in_force(message.space).get(message.id)) else None

    def _follow_branches(self) -> None:
        """A person may go back to an old branch. Only a file that abandons something new can show that: any other
        may just be an older export."""
        for space in {space for space, _ in self._rewound}:
            ids = [id for id, ruling in self._in_force(space).items() if ruling.note == Reason.REWOUND]
            for id, message in self._log.messages_by_id(space, ids).items():
                if (space, message.conversation) in self._rewound:
                    self._wanted.setdefault((space, id), ((), None))

    def _ruling(self, space: str, action: Action, spans: tuple[Span, ...], reason: Reason | None) -> Ruling:
        return Ruling(space=space, action=action, observed_at=self._options.now, spans=spans, note=reason)

    def _in_force(self, space: str) -> dict[str, Ruling]:
        if space not in self._logged:
            both = [*self._log.rulings(space, Action.WITHDRAW), *self._log.rulings(space, Action.REINSTATE)]
            last = {d.spans[0].evidence_id: d for d in sorted(both, key=lambda d: d.position) if d.spans}
            self._logged[space] = {id: d for id, d in last.items() if d.action is Action.WITHDRAW}
        return self._logged[space]


def sentences(message: Message) -> list[tuple[Span, str]]:
    """Each with its words, in a form that wrapping a line or changing a list's marks leaves alone."""
    from memory_pipeline.text.sentences import sentence_spans  # `remember` needs none of this

    text = message.text
    return [(Span(message.id, a, b), " ".join(text[a:b].lstrip("-*+ ").split())) for a, b in sentence_spans(text)]
