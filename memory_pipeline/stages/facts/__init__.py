"""The fact engine: a pure function from a group's statements and people's rulings to its versions."""

from memory_pipeline.stages.facts.groups import derive_facts, facts_at, group_of, linked_groups, refresh_facts

VERSION = 5

__all__ = ["VERSION", "derive_facts", "facts_at", "group_of", "linked_groups", "refresh_facts"]
