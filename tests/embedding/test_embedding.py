"""The embedding model as a setting: an endpoint on loopback, a local folder, and a model that can't be had."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from memory_pipeline import Memory, embedding
from memory_pipeline.config import Embedding

SYNONYMS = {"automobile": "volvo", "physician": "okafor"}
SAID = {"car": "I drive a Volvo.", "doctor": "Okafor saw me today.", "lunch": "Lunch ran late."}


def vector(text):
    """The sum of a random vector for each long word, in which synonyms are one word."""
    words = [SYNONYMS.get(word, word) for word in text.lower().strip(".?").split() if len(word) > 4] or [text]
    return sum(np.random.default_rng(zlib.crc32(word.encode())).normal(size=256) for word in words).tolist()


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        data = [{"index": index, "embedding": vector(text)} for index, text in enumerate(texts)]
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(home_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.texts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        (home_path / "config.toml").write_text(f'[embedding]\nmodel = "toy"\nbase_url = "{url}"\n')
        yield server
        server.shutdown()


def store(memory, **shared):
    memory.ingest({"id": id, "text": text, "time": "2026-03-01T09:00Z"} | shared for id, text in SAID.items())


def first(memory, question, **scope):
    return [hit.evidence_id for hit in memory.recall(question, **scope).hits[:1]]


def test_an_endpoint_embeds_each_text_once_and_never_a_private_one(endpoint, memory, consolidate):
    store(memory)
    memory.remember("Quillfeather is my therapist.", private=True)
    consolidate(memory)
    memory.remember(SAID["lunch"])
    consolidate(memory)
    assert sorted(endpoint.texts) == sorted(SAID.values())

    assert first(memory, "automobile") == ["car"]
    assert first(memory, "physician") == ["doctor"]
    assert memory.recall("trombone").verdict == "none"
    assert memory.recall("therapist", private=True).hits[0].private
    assert not any("Quillfeather" in text for text in endpoint.texts)


def test_words_stand_in_while_the_endpoint_fails_and_a_later_run_catches_up(endpoint, memory, consolidate, monkeypatch):
    monkeypatch.setattr(embedding, "RETRY_SECONDS", 0)
    endpoint.status = 401
    store(memory)
    consolidate(memory)
    assert (first(memory, "volvo"), first(memory, "automobile")) == (["car"], [])

    endpoint.status = 200
    consolidate(memory)
    assert first(memory, "automobile") == ["car"]
    endpoint.status = 401
    assert (first(memory, "volvo"), first(memory, "automobile")) == (["car"], [])


def test_later_messages_and_other_spaces_change_no_score(endpoint, memory, consolidate):
    store(memory)
    consolidate(memory)
    before = memory.recall("Which automobile do I drive?", known_at="2026-03-02")
    store(memory, space="other")
    memory.ingest({"text": f"I drive automobile number {n}.", "time": "2026-04-01T09:00Z"} for n in range(30))
    consolidate(memory)
    after = memory.recall("Which automobile do I drive?", known_at="2026-03-02")
    assert (after.verdict, after.hits, after.prompt) == (before.verdict, before.hits, before.prompt)


@pytest.mark.slow
def test_a_reader_keeps_no_more_spaces_than_its_cache_holds(endpoint, home_path, clock, consolidate):
    config = home_path / "config.toml"
    config.write_text("cache_megabytes = 1\n" + config.read_text())
    with Memory(home_path, clock=clock) as memory:
        for number in range(25):
            store(memory, space=f"s{number}")
        consolidate(memory)
        assert all(first(memory, "automobile", space=f"s{number % 25}") == ["car"] for number in range(26))
        assert len(memory._reader._spaces) < 25


def test_a_missing_model_folder_leaves_search_by_words(home_path, tmp_path, clock, consolidate, monkeypatch):
    monkeypatch.setenv("MEMORY_PIPELINE_CACHE", str(tmp_path / "cache"))
    (home_path / "config.toml").write_text(f"[embedding]\nmodel = '{tmp_path / 'nowhere'}'\n")
    with pytest.raises(embedding.ModelUnavailable, match="has no config"):
        embedding.load_encoder(Embedding(model=str(tmp_path / "nowhere")))
    with Memory(home_path, clock=clock) as memory:
        store(memory)
        consolidate(memory)
        assert first(memory, "volvo") == ["car"]


@pytest.mark.slow
def test_another_model_is_read_from_a_folder(home_path, tmp_path, clock, consolidate, monkeypatch):
    from huggingface_hub import hf_hub_download

    for name in "config.json", "tokenizer.json", "model.safetensors":
        hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name, local_dir=tmp_path / "model")
    monkeypatch.setenv("MEMORY_PIPELINE_CACHE", str(tmp_path / "cache"))
    (home_path / "config.toml").write_text(f"[embedding]\nmodel = '{tmp_path / 'model'}'\n")
    with Memory(home_path, clock=clock) as memory:
        store(memory)
        consolidate(memory)
        assert first(memory, "Which automobile is mine?") == ["car"]
        assert memory.recall("What is the wifi password?").verdict == "none"


@pytest.mark.slow
def test_a_vector_does_not_depend_on_its_batch():
    texts = [*SAID.values(), "I sold a Saab.", "我开一辆旧沃尔沃。", "word " * 1000]
    together = embedding.encode_passages(Embedding(), texts)
    alone = np.array([embedding.encode_question(Embedding(), text) for text in texts])
    assert np.abs(together.astype(int) - alone).max() <= 1


@pytest.mark.slow
def test_vectors_made_beside_the_other_stages_go_to_their_own_messages(tmp_path):
    with Memory(tmp_path / "large") as memory:
        memory.remember("My cello needs new strings.", time="2026-01-01")
        memory.consolidate()  # the model is on this machine from here on
        said = [f"Invoice {number} was paid." for number in range(700)]
        said[3], said[-3] = "Our puppy chewed the sofa.", "The flight to Lisbon was cancelled."
        memory.ingest({"text": text, "time": "2026-02-01", "conversation": text} for text in said)

        assert memory.consolidate().stages["search_index"].counts["embedded"] == len(said)
        assert memory.recall("小狗咬坏了什么？").hits[0].text == said[3]
        assert memory.recall("哪趟航班取消了？").hits[0].text == said[-3]


@pytest.mark.parametrize(
    ("settings", "first_token"),
    [
        ({"pooling_mode": "cls"}, True),
        ({"pooling_mode": "mean"}, False),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, True),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, False),
        ({"pooling_mode": "lasttoken"}, None),
        ({"pooling_mode": ["mean", "max"]}, None),
        ({"pooling_mode_max_tokens": True}, None),
    ],
)
def test_pooling_is_read_in_both_notations_and_an_unknown_one_is_refused(tmp_path, settings, first_token):
    from memory_pipeline.embedding.conversion import _pools_first_token

    (tmp_path / "modules.json").write_text(json.dumps([{"type": "sentence_transformers.Pooling", "path": "."}]))
    (tmp_path / "config.json").write_text(json.dumps(settings))
    if first_token is None:
        with pytest.raises(embedding.ModelUnavailable, match="it pools by"):
            _pools_first_token(Embedding(model=str(tmp_path)))
    else:
        assert _pools_first_token(Embedding(model=str(tmp_path))) == first_token
