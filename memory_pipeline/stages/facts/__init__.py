"""The fact engine: a pure function from a group's statements and people's rulings to its versions."""

from memory_pipeline.stages.facts.groups import derive_facts, group_of, linked_groups, refresh_facts

VERSION = 5

__all__ = ["VERSION", "derive_facts", "group_of", "linked_groups", "refresh_facts"]
