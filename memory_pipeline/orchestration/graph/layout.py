"""All that the shape of the Dagster graph depends on. Homes with equal layouts share their definitions."""

from typing import NamedTuple

import dagster as dg

from memory_pipeline.build.graph import fingerprints
from memory_pipeline.llm import replay
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.store.home import Home


class Layout(NamedTuple):
    prefix: tuple[str, ...]
    upstream: tuple[dg.AssetKey, ...]  # the user's assets that write to the log
    code_versions: tuple[tuple[str, str], ...]
    extra_gates: tuple[str, ...]
    overdue_hours: float

    def key(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    def code_version(self, name: str) -> str:
        return dict(self.code_versions)[name]


def layout_of(home: Home, prefix: tuple[str, ...] = (), upstream: tuple[dg.AssetKey, ...] = ()) -> Layout:
    config = home.config
    versions = {"receipts": derive_id("", replay.fingerprint(config))[:8], **fingerprints(home)}
    versions["published"] = derive_id("", *versions.values())[:8]
    return Layout(
        prefix, upstream, tuple(versions.items()), tuple(config.gates.by_name()), config.schedule.overdue_hours
    )
