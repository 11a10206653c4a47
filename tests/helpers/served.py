"""A real server in a thread of the test's own process, on loopback."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2
import uvicorn
from conftest import WORDS_ONLY

from memory_pipeline import Memory, RemoteMemory
from memory_pipeline.build.run import run_engine
from memory_pipeline.server.app import App
from memory_pipeline.server.listener import listen
from memory_pipeline.store.tokens import Scope, create_token


@dataclass
class Served:
    memory: Memory
    url: str
    clients: list = field(default_factory=list)

    def token(self, space, scope="write"):
        return create_token(self.memory._home.log, space, Scope(scope), None, self.memory._home.now())[1]

    def http(self, space, scope="write"):
        """Paths start under the space."""
        headers = {"Authorization": f"Bearer {self.token(space, scope)}"}
        url = f"{self.url}/v1/spaces/{space}/"
        self.clients.append(httpx2.Client(base_url=url, headers=headers, trust_env=False, verify=False, timeout=120))
        return self.clients[-1]

    def remote(self, space, scope="write"):
        self.clients.append(RemoteMemory(self.url, self.token(space, scope), space=space))
        return self.clients[-1]

    def run(self):
        run_engine(self.memory._home)


@contextmanager
def served(home, settings="", clock=None, app=App):
    """It consolidates only on `run`."""
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(settings + WORDS_ONLY)
    with Memory(home, clock=clock) as memory, listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(app(memory), log_config=None, access_log=False, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        running = Served(memory, f"http://127.0.0.1:{listener.getsockname()[1]}")
        thread.start()
        try:
            yield running
        finally:
            for client in running.clients:
                client.close()
            server.should_exit = True
            thread.join()
