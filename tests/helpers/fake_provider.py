"""An OpenAI-compatible server on loopback, for the real SDK to talk to.

    with FakeProvider() as provider:
        provider.configure(home_path, batch_messages=4)
        provider.play(Failure(429, retry_after="600"), '{"claims": []}')  # then `provider.answer` again

An answer is a reply's text, a list of claims, a `Failure`, raw `bytes`, or a function from a `Call` to one of those.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomlkit

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Failure:
    status: int
    message: str = "It went wrong."
    retry_after: str | None = None


@dataclass(frozen=True)
class Call:
    body: dict
    authorization: str | None

    @property
    def lines(self):
        return [json.loads(line) for line in self.body["messages"][-1]["content"].split("\n")]

    @property
    def members(self):
        return [line for line in self.lines if not line.get("context")]

    @property
    def texts(self):
        return [line["text"] for line in self.members]


def claim(line, quote, topic="other", kind="fact", **fields):
    return {"line": line, "quote": quote, "kind": kind, "topic": topic, **fields}


def quote_everything(call):
    return [claim(line["line"], line["text"]) for line in call.members]


class Held:
    """An answer that hangs until `release` is set, or a `with` block on it ends."""

    def __init__(self, answer=quote_everything):
        self.answer = answer
        self.arrived, self.release = threading.Event(), threading.Event()

    def __call__(self, call):
        self.arrived.set()
        self.release.wait(PATIENCE_SECONDS)
        return self.answer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release.set()

    def wait(self):
        assert self.arrived.wait(PATIENCE_SECONDS), "the call never came"


class FakeProvider:
    def __init__(self, answer=quote_everything):
        self.answer = answer
        self.calls = []
        self._script = deque()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def configure(self, home, **settings):
        """Point a home at this server. Other settings in its config.toml stay. Pairs are asked for by name."""
        path = Path(home) / "config.toml"
        config = tomlkit.parse(path.read_text("utf-8") if path.exists() else "")
        chosen = {"extractor": "openai", "model": "fake", "base_url": self.url, "api_key_env": "FAKE_PROVIDER_KEY"}
        config["extraction"] = chosen | {"judge_pairs": False} | settings
        draft = path.with_suffix(".draft")
        draft.write_text(tomlkit.dumps(config), "utf-8")
        draft.replace(path)

    def play(self, *answers):
        """Give these answers to the next calls, one each."""
        self._script.extend(answers)

    def respond(self, call):
        with self._lock:
            self.calls.append(call)
            answer = self._script.popleft() if self._script else self.answer
        while callable(answer):
            answer = answer(call)
        if isinstance(answer, Failure):
            headers = {"Retry-After": answer.retry_after} if answer.retry_after else {}
            return answer.status, headers, json.dumps({"error": {"message": answer.message}}).encode()
        if isinstance(answer, bytes):
            return 200, {}, answer
        text = json.dumps({"claims": answer}, ensure_ascii=False) if isinstance(answer, list) else answer
        completion = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": call.body["model"],
            "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }
        return 200, {}, json.dumps(completion).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            status, headers, content = self.server.provider.respond(Call(body, self.headers["Authorization"]))
        else:
            status, headers, content = 404, {}, b"{}"
        with suppress(ConnectionError):  # the client may have timed out or been killed
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
