"""Embedding endpoints that cap a request, refuse a format, or refuse a text."""

import base64
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from memory_pipeline.config import Embedding
from memory_pipeline.embedding import ModelUnavailable, load_encoder

TEXTS = [f"Text number {number}." for number in range(100)]


def vector(text):
    return np.random.default_rng(zlib.crc32(text[:100].encode())).normal(size=32).astype("<f4")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        packed = body.get("encoding_format") == "base64"
        vectors = [base64.b64encode(v).decode() if packed else v.tolist() for v in map(vector, body["input"])]
        status = self.server.refuse(body) or 200
        reply = {"data": [{"embedding": each} for each in vectors]} if status == 200 else {"error": body["input"]}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.config = Embedding(model="toy", base_url=f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "refuse",
    [
        lambda body: len(body["input"]) > 10 and 400,
        lambda body: len(body["input"]) > 32 and 413,
        lambda body: "encoding_format" in body and 422,
        lambda body: body.get("encoding_format") != "base64" and 400,
    ],
)
def test_a_limit_is_learnt_once_and_every_text_gets_its_vector(server, refuse):
    server.refuse = refuse
    encoder = load_encoder(server.config)

    assert np.array_equal(encoder.encode(TEXTS), [vector(text) for text in TEXTS])
    server.requests.clear()
    encoder.encode(TEXTS)
    assert not any(map(refuse, server.requests))


def test_a_text_that_is_too_long_is_embedded_by_its_beginning(server):
    server.refuse = lambda body: max(map(len, body["input"])) > 300 and 500
    texts = ["Short.", "A long story. " * 80]

    assert np.array_equal(load_encoder(server.config).encode(texts), [vector(text) for text in texts])


def test_one_refused_text_is_found_by_its_words_and_is_not_sent_again(server, memory, home_path, consolidate):
    server.refuse = lambda body: "axolotl" in str(body["input"]) and 400
    (home_path / "config.toml").write_text(f'[embedding]\nmodel = "toy"\nbase_url = "{server.config.base_url}"\n')
    memory.ingest([{"text": text} for text in [*TEXTS[:5], "I keep an axolotl."]])
    consolidate(memory)
    accepted = [text for body in server.requests if not server.refuse(body) for text in body["input"]]
    server.requests.clear()
    consolidate(memory)

    assert set(accepted) >= set(TEXTS[:5])
    assert server.requests == []
    assert memory.recall("axolotl").hits[0].text == "I keep an axolotl."


@pytest.mark.parametrize(("status", "cause"), [(400, "even one plain word"), (401, "the key"), (404, "no such model")])
def test_a_fault_of_the_endpoint_is_named_and_blamed_on_no_text(server, status, cause):
    server.refuse = lambda body: status

    with pytest.raises(ModelUnavailable, match=cause) as raised:
        load_encoder(server.config).encode(TEXTS)

    assert len(server.requests) <= 5
    assert "Text number" not in str(raised.value)
