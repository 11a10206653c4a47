"""The closed sets of values that rows use."""

from enum import StrEnum


class Source(StrEnum):
    USER = "user"
    TOOL = "tool"
    EXTERNAL = "external"
    ASSISTANT = "assistant"
    HYPOTHESIS = "hypothesis"
    FORECAST = "forecast"


TRUSTED_SOURCES = frozenset({Source.USER, Source.TOOL, Source.EXTERNAL})


class Origin(StrEnum):
    """The origins that the engine gives a meaning to. An imported tool result has `tool:NAME`."""

    RELAYED = "relayed"  # an agent passed it on
    ATTACHMENT = "attachment"
    FORWARD = "forward"
    SCRIPTED = "scripted"  # a prompt that a program sent to an agent; if trusted, its "I" is the owner
    AGENT_NOTE = "agent-note"  # an agent's own working notes
    IMPORTED_MEMORY = "imported-memory"  # another memory system's paraphrase
    CONFIRMED = "confirmed"  # words that a person adopted in review: one claim, with any condition in [brackets]


class Kind(StrEnum):
    FACT = "fact"
    PREFERENCE = "preference"
    DECISION = "decision"
    LESSON = "lesson"
    EVENT = "event"
    PLAN = "plan"


class Stance(StrEnum):
    ASSERTED = "asserted"
    DRAFT = "draft"  # a draft or proposal: labelled, and displaces nothing
    ASSENT = "assent"  # a clear yes, which is a decision only if it answers an assistant's proposal
    ANSWER = "answer"  # a few bare words, which are a fact only if they answer an assistant's question
    SLIGHT = "slight"  # too slight to be a fact, unless it changes or repeats one, or a person rules on it


class Timing(StrEnum):
    """When a statement holds. Only `PRESENT` can displace anything."""

    PRESENT = "present"  # a state or habit that holds as it is said, also one that a change began
    PAST = "past"  # a state that has ended: "I used to"
    OCCASION = "occasion"  # one event, a trip, a passing exception
    FUTURE = "future"
    CONDITIONAL = "conditional"


class Change(StrEnum):
    NONE = "none"
    CHANGE = "change"  # "now", "moved to", "started"
    ENDING = "ending"  # "quit", "no longer"
    CORRECTION = "correction"  # "sorry, I meant"


class Relation(StrEnum):
    """How a later claim bears on an earlier one."""

    SAME = "same"
    REPLACES = "replaces"
    MAY_REPLACE = "may_replace"  # both facts stay active, and the earlier is never shown without the later


class Precision(StrEnum):
    INSTANT = "instant"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    SEASON = "season"  # also a quarter or a half-year
    YEAR = "year"


class Status(StrEnum):
    ACTIVE = "active"
    DISPUTED = "disputed"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"


class Freshness(StrEnum):
    FRESH = "fresh"
    AGING = "aging"
    STALE = "stale"


class Action(StrEnum):
    """What a logged ruling does."""

    OWNER = "owner"  # `details["names"]` are the speakers who are the user
    CONFIRM = "confirm"  # `details["pin"]` puts the fact in the profile, or takes it out
    OVERRULE = "overrule"  # the losing side of a dispute that a person settled
    RETRACT = "retract"
    WITHDRAW = "withdraw"  # an import found these words gone from their source; it acts like a retraction
    REINSTATE = "reinstate"  # they are back: it undoes a withdrawal, and never a person's retraction
    FORGET = "forget"
    DISMISS = "dismiss"  # a held claim or imported memory needs no more review; `details["adopted_as"]` is its copy
    # Whether the spans of the messages `details["later"]` replace the other spans: `details["replaces"]`.
    # `details["by"]` is person or agent.
    LINK = "link"
    # The name `details["name"]` is the person `details["same_as"]`, or with null a person of its own. Both are digests.
    NAME = "name"
    CLOSE_LOOP = "close_loop"  # `details["state"]` is resolved or abandoned
    ASSUME = "assume"  # the message `details["evidence_id"]` rests on the spans
    RATE = "rate"  # `details["right"]` is the owner's verdict on the sampled `details["fact"]`
