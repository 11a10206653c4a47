"""From a clause's tags to when it holds, whether it says no, and what change it signals."""

from memory_pipeline.schema.enums import Change, Timing
from memory_pipeline.stages.topics.grammar import Tags

_TRANSITION = frozenset({"becomes", "ends"})
_HAPPENED = frozenset({"done", "participle", "turned", "earlier"})
_HABITUAL = frozenset({"habit", "change", "attitude", "able", "no", "against", "since"})


def is_negated(tags: Tags) -> bool:
    return ("no" in tags) ^ ("against" in tags) ^ ("ends" in tags)


def timing_of(tags: Tags, single_valued: bool) -> Timing:
    """Only the present displaces anything, so whatever is in doubt is an occasion."""
    if "holds" in tags and not tags & {"if", "future", "past"}:
        return Timing.PRESENT
    if "if" in tags:
        return Timing.CONDITIONAL
    if "recalled" in tags and not single_valued:
        return Timing.OCCASION  # "I remember buying it" tells of no state that has ended
    if "past" in tags or {"until", "earlier"} <= tags:
        return Timing.PAST
    if "future" in tags or ("later" in tags and "until" not in tags) or ("intent" in tags and single_valued):
        return Timing.FUTURE
    if _is_passing(tags, single_valued):
        return Timing.OCCASION
    if tags & _TRANSITION:
        return _timing_of_transition(tags)
    if _goes_on(tags) or ({"no", "turned"} <= tags and not tags & {"done", "current"}):  # 不喝了
        return Timing.PRESENT
    if tags & {"done", "earlier"}:
        return Timing.PAST if single_valued and "current" not in tags else Timing.OCCASION
    if "current" in tags and not tags & {"since", "until", "habit"}:
        return Timing.OCCASION
    if {"act", "underway", "change"} <= tags and not tags & {"lately", "habit", "turned", "again"}:
        return Timing.OCCASION  # 我现在在喝酒
    is_habitual = tags & (_HABITUAL - {"change"} if "moment" in tags else _HABITUAL)  # "I'm having a beer right now"
    is_one_act = "act" in tags and tags & {"ongoing", "turned"} and not is_habitual
    return Timing.OCCASION if is_one_act else Timing.PRESENT


def _is_passing(tags: Tags, single_valued: bool) -> bool:
    is_outburst = ("vent" in tags and "earlier" not in tags) or {"never", "again"} <= tags
    is_a_stay = "trip" in tags or "until" in tags or ("brief" in tags and not tags & {"perfect", "turned"})
    return "passing" in tags or (is_outburst and is_negated(tags)) or (is_a_stay and single_valued)


def _timing_of_transition(tags: Tags) -> Timing:
    if "no" in tags:
        return Timing.OCCASION  # "I haven't moved to Berlin"
    if "anterior" in tags:
        return Timing.PAST
    has_happened = tags & _HAPPENED or ("perfect" in tags and "ongoing" not in tags)  # "I have come back"
    return Timing.PRESENT if has_happened and "intent" not in tags else Timing.FUTURE


def _goes_on(tags: Tags) -> bool:
    """Whether a past form or date tells of something that reaches the present, as in "I've lived here since May"."""
    if "perfect" in tags:
        is_experience = "never" in tags and "attitude" not in tags
        return bool(tags & {"ongoing", "since", "habit"}) and not is_experience
    if "done" in tags:
        return "intent" in tags or {"attitude", "never"} <= tags
    return "since" in tags


def change_of(tags: Tags) -> Change:
    if "correction" in tags:
        return Change.CORRECTION
    has_turned = "turned" in tags and not tags & {"since", "holds"}  # 住了三年 tells how long, and of no change
    if has_turned or tags & {"change", "becomes", "ends", "intent"}:
        return Change.ENDING if is_negated(tags) else Change.CHANGE
    return Change.CORRECTION if "amends" in tags else Change.NONE
