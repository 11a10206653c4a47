"""For a team's own Dagster project: a component for `defs.yaml`, and a resource for its assets."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from pydantic import Field

from memory_pipeline.memory import Memory
from memory_pipeline.orchestration.definitions import build_definitions

_HOME = "The memory's folder. Default: MEMORY_PIPELINE_HOME, then ~/.memory-pipeline."


class MemoryResource(dg.ConfigurableResource[None]):
    """Opens the memory, for an asset that writes to its log or reads what is published."""

    home: str | None = Field(default=None, description=_HOME)

    @contextmanager
    def get_memory(self) -> Iterator[Memory]:
        with Memory(self.home) as memory:
            yield memory


class MemoryComponent(dg.Component, dg.Model, dg.Resolvable):
    """The assets, checks, job, schedule and sensors of one home, and a `memory` resource for it."""

    home: str | None = Field(default=None, description=f"{_HOME} A relative path starts at the project's root.")
    prefix: str | None = Field(default=None, description="Put before every asset key, such as `agents/memory`.")
    upstream: list[str] = Field(default=[], description="The keys of your assets that write to the log.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        home = str(context.project_root / Path(self.home).expanduser()) if self.home else None
        return dg.Definitions.merge(
            build_definitions(home, self.prefix, upstream=self.upstream),
            dg.Definitions(resources={"memory": MemoryResource(home=home)}),
        )
