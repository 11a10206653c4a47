"""The gazetteer: well-known places, their other names, and which lies within which."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_pipeline.text import languages
from memory_pipeline.text.phrases import listed


class Place(NamedTuple):
    names: tuple[str, ...]
    within: tuple[str, ...]  # the regions that hold it, the widest first


@cache
def places() -> dict[str, Place]:
    """Each place, by its first name."""
    path = Path(languages.__file__).with_name("places.toml")
    found: dict[str, Place] = {}
    for region, members in tomllib.loads(path.read_text("utf-8"))["within"].items():
        within = (*found[region].within, region) if region else ()
        for member in listed(members):
            names = tuple(member.split("="))
            found.setdefault(names[0], Place(names, within))
    return found


def regions_of(name: str | None) -> tuple[str, ...]:
    place = places().get(name or "")
    return place.within if place else ()
