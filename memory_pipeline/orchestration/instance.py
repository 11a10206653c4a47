"""The home's own Dagster instance: an ordinary DAGSTER_HOME that names no absolute path, so it moves with the home."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from filelock import FileLock

from memory_pipeline.store.home import Home

_SETTINGS = """\
# Dagster's settings for this home. It is written once, and yours to change.
telemetry:
  enabled: false
nux:
  enabled: false

# Runs wait for each other on the home's file lock. A slot in Dagster's queue would stay taken after a kill.
run_coordinator:
  module: dagster._core.run_coordinator
  class: DefaultRunCoordinator

# Steps print nothing, and capturing would take over the output of a program that calls consolidate().
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      failure: 30
      success: 30
"""
_WORKSPACE = """\
load_from:
  - python_module:
      module_name: memory_pipeline.orchestration.definitions
      location_name: memory_pipeline
"""


class GuestInstance(dg.DagsterInstance):
    """An instance inside someone else's program."""

    config_defaults = staticmethod(InstanceRef.config_defaults)

    def get_yaml_python_handlers(self) -> Sequence[logging.Handler]:
        # Even with no handler to add, Dagster calls `dictConfig` for each run. That closes the program's own log
        # files, and deadlocks with a run in another thread.
        return super().get_yaml_python_handlers() if self.get_python_log_dagster_handler_config() else []

    @classmethod
    def config_schema(cls) -> dict[str, dg.Field]:
        return {}


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    home.dagster.mkdir(exist_ok=True)
    with FileLock(home.dagster / "create.lock"):  # two first runs would both create Dagster's tables
        for name, content in {"dagster.yaml": _SETTINGS, "workspace.yaml": _WORKSPACE}.items():
            if not (path := home.dagster / name).exists():
                path.with_suffix(".new").write_text(content, "utf-8")
                path.with_suffix(".new").replace(path)
        guest = {"module": __name__, "class": GuestInstance.__name__}
        instance = dg.DagsterInstance.local_temp(str(home.dagster), overrides={"instance_class": guest})
    try:
        yield instance
    finally:
        instance.dispose()
