"""Real servers for tests, on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

PATIENCE_SECONDS = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, unless_ended=None):
    """`unless_ended` is a process from `running`, without which it can't happen."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        if unless_ended:
            assert unless_ended.poll() is None, unless_ended.log.read_text()
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return found


@contextmanager
def running(command, log, **options):
    """In a process group of its own, all of which is gone afterwards."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, start_new_session=True, **options
        )
    process.log = log
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def survivors(process):
    """The commands still running in the session of a process from `running`. A zombie only waits to be reaped."""
    listed = subprocess.run(["ps", "-o", "stat=,args=", "-s", str(process.pid)], capture_output=True, text=True)
    return [line for line in listed.stdout.splitlines() if not line.startswith("Z")]
