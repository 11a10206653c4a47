"""The answers that the judges choose among. `training/GUIDE.md` says what each means."""

from enum import StrEnum


class Use(StrEnum):
    """What a sentence is used for. The first seven are worth remembering."""

    FACT = "fact"
    PREFERENCE = "pref"
    DECISION = "dec"
    LESSON = "lesson"
    EVENT = "event"
    PLAN = "plan"
    PAST = "past"
    CHATTER = "chat"
    MOMENTARY = "now"
    QUESTION = "ask"
    REQUEST = "req"
    VENTING = "vent"
    HYPOTHETICAL = "hypo"
    PASTED = "paste"


KEPT_USES = tuple(Use)[:7]


class Trait(StrEnum):
    """What else is true of a sentence. Each is judged on its own."""

    CHANGE = "change"
    ABOUT_ANOTHER = "about_another"
    SENSITIVE = "sensitive"
    WENT_WELL = "went_well"
    WENT_BADLY = "went_badly"
    OPENS_LOOP = "opens_loop"
    CLOSES_LOOP = "closes_loop"
    NEEDS_CONTEXT = "needs_context"


class Bearing(StrEnum):
    """How a later statement bears on an earlier one."""

    REPLACES = "R"
    SAME = "S"
    BOTH_HOLD = "B"
