"""Starts Dagster's webserver, daemon and code server on the home's own instance."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import yaml

from memory_pipeline.errors import BadInput, RunFailed
from memory_pipeline.orchestration.definitions import build_definitions
from memory_pipeline.orchestration.graph.partitions import MONTHS, add_months
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.store.home import HOME_VARIABLE, Home

# A tick imports whatever was dropped in the inbox, and Dagster would give it a minute.
_TICK_SECONDS = {"DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS": "3600", "DAGSTER_SCHEDULE_GRPC_TIMEOUT_SECONDS": "3600"}
_DEFAULTS = {**_TICK_SECONDS, "PYTHONWARNINGS": "ignore"}
_AFTER_CTRL_C_SECONDS = 15
_STOP_SECONDS = 60


def prepare_ui(home: Home, host: str, port: int) -> None:
    """Fail here, in a sentence, on what would otherwise be a traceback from a server half a minute later."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "no such host"
        raise BadInput(f"The UI can't listen on {host}:{port}: {reason}. Choose another --port or --host.") from None
    build_definitions(home)
    with open_instance(home) as instance:
        add_months(home, instance, MONTHS)


def serve_ui(home: Home, host: str, port: int) -> None:
    """Run the servers until Ctrl-C or SIGTERM, or until one of them ends."""
    environment = {**_DEFAULTS, **os.environ, "DAGSTER_HOME": str(home.dagster), HOME_VARIABLE: str(home.path)}
    workspace = home.dagster / "workspace.served.yaml"
    with tempfile.TemporaryDirectory() as sockets, closing(_Servers(home.dagster, environment)) as servers:
        locations = [_shared(each, servers, Path(sockets, str(n))) for n, each in enumerate(_locations(home))]
        workspace.write_text(yaml.safe_dump({"load_from": locations}), "utf-8")
        both = ["--workspace", workspace.name, "--code-server-log-level", "warning"]
        servers.start("dagster-webserver", "--host", host, "--port", str(port), "--dagster-log-level", "warning", *both)
        servers.start("dagster-daemon", "run", *both)
        servers.watch(until=lambda: False)


def _locations(home: Home) -> list[Any]:
    path = home.dagster / "workspace.yaml"
    try:
        return [dict(location) for location in yaml.safe_load(path.read_bytes())["load_from"]]
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise BadInput(
            f"{path} has no valid `load_from` list. Mend it, or delete it to have it written anew."
        ) from None


def _shared(location: dict[str, Any], servers: "_Servers", socket_file: Path) -> dict[str, Any]:
    """Serve a module once for both. Left to itself, the daemon would load it anew every minute."""
    module = location.get("python_module")
    if os.name != "posix" or not isinstance(module, dict) or module.keys() != {"module_name", "location_name"}:
        return location
    named = ["--module-name", module["module_name"], "--location-name", module["location_name"]]
    servers.start("dagster", "code-server", "start", "--socket", str(socket_file), *named)
    servers.watch(until=socket_file.exists)
    return {"grpc_server": {"socket": str(socket_file), "location_name": module["location_name"]}}


class _Servers:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        self._folder, self._environment = folder, environment
        self._running: list[tuple[str, subprocess.Popen[bytes]]] = []
        self._received: list[int] = []
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda number, _: self._received.append(number))

    def start(self, name: str, *arguments: str) -> None:
        if not self._received:
            program = shutil.which(name, path=sysconfig.get_path("scripts")) or name
            command = [program, *arguments, "--log-level", "warning"]  # or each idle tick prints two lines
            self._running.append((name, subprocess.Popen(command, cwd=self._folder, env=self._environment)))

    def watch(self, until: Callable[[], bool]) -> None:
        while not (self._received or until()):
            if ended := [name for name, server in self._running if server.poll() is not None and not self._received]:
                raise RunFailed(f"{ended[0]} has stopped. Its last lines above say why.")
            time.sleep(0.2)

    def close(self) -> None:
        # A terminal sends Ctrl-C to the servers too, and a second signal would cut their shutdown short.
        grace_ends = time.monotonic() + _AFTER_CTRL_C_SECONDS * (signal.SIGINT in self._received)
        for _, server in reversed(self._running):  # the code server last, as the others still talk to it
            with suppress(subprocess.TimeoutExpired):
                server.wait(max(0, grace_ends - time.monotonic()))
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(_STOP_SECONDS)
            server.kill()
