"""Starts Dagster's webserver and daemon on the home's own instance."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
from collections.abc import Collection

from memory_pipeline.errors import BadInput, RunFailed
from memory_pipeline.orchestration.definitions import build_definitions
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.orchestration.months import MONTHS, add_months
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
    """Run both servers until Ctrl-C or SIGTERM, or until one of them ends."""
    environment = {**_DEFAULTS, **os.environ, "DAGSTER_HOME": str(home.dagster), HOME_VARIABLE: str(home.path)}
    quiet = ["--log-level", "warning", "--code-server-log-level", "warning"]  # or each idle tick prints two lines
    commands = {
        "dagster-webserver": ["--host", host, "--port", str(port), "--dagster-log-level", "warning"],
        "dagster-daemon": ["run"],
    }
    received: list[int] = []
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: received.append(number))
    servers: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for name, arguments in commands.items():
            program = shutil.which(name, path=sysconfig.get_path("scripts")) or name
            servers[name] = subprocess.Popen([program, *arguments, *quiet], cwd=home.dagster, env=environment)
        while not received:
            if ended := [name for name, server in servers.items() if server.poll() is not None and not received]:
                raise RunFailed(f"{ended[0]} has stopped. Its last lines above say why.")
            time.sleep(0.2)
    finally:
        # A terminal sends Ctrl-C to the servers too, and a second one would cut their shutdown short.
        _wait_for(servers.values(), _AFTER_CTRL_C_SECONDS if signal.SIGINT in received else 0)
        for server in servers.values():
            server.terminate()
        _wait_for(servers.values(), _STOP_SECONDS)
        for server in servers.values():
            server.kill()


def _wait_for(servers: Collection[subprocess.Popen[bytes]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(server.poll() is None for server in servers) and time.monotonic() < deadline:
        time.sleep(0.1)
