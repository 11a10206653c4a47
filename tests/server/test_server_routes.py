"""The routes, as a program in any language sees them. Each test has a space of its own on one server."""

import json

import pytest
from served import served


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("routes")) as running:
        for space in ("story", "other"):
            running.memory.remember("I live in Lisbon.", id="lisbon", time="2026-01-01", space=space)
            running.memory.remember("I moved to Oslo.", id="oslo", time="2026-03-01", space=space, tags=["move"])
            running.memory.remember("I'm allergic to peanuts.", id="nuts", time="2026-03-02", space=space)
        running.run()
        yield running


def texts(http, **query):
    return [message["text"] for message in http.get("messages", params=query).json()["items"]]


def test_reads_have_the_python_names(server):
    http = server.http("story", "read")

    (fact,) = http.get("facts", params={"topic": "residence"}).json()["items"]
    assert (fact["quote"], fact["evidence_ids"]) == ("I moved to Oslo.", ["oslo"])
    assert http.get(f"facts/{fact['id']}").json() == fact
    assert http.get(f"why/{fact['id']}").json()["chain"][0]["message"]["id"] == "oslo"
    assert http.get("facts", params={"known_at": "2026-02-01"}).json()["items"][0]["quote"] == "I live in Lisbon."
    assert http.post("recall", json={"query": "peanuts", "k": 1}).json()["hits"][0]["evidence_id"] == "nuts"
    assert "Oslo" in http.get("brief", params={"budget": ""}).json()["prompt"]
    assert texts(http, tags="move") == ["I moved to Oslo."]
    assert http.get("messages/absent").status_code == 404


def test_an_owner_confirms_retracts_and_forgets(server):
    http = server.http("other", "owner")
    first = http.get("facts", params={"limit": 1}).json()
    second = http.get("facts", params={"limit": 1, "cursor": first["next_cursor"]}).json()
    oslo, nuts = (fact["id"] for fact in first["items"] + second["items"])
    assert second["next_cursor"] is None

    assert http.post(f"facts/{nuts}/confirm").json() == {"id": nuts}
    assert http.get(f"facts/{nuts}").json()["verified"]
    for _ in range(2):
        assert http.post(f"facts/{oslo}/retract", json={"reason": "A dream."}).status_code == 200
    assert http.get("facts", params={"topic": "residence"}).json()["items"][0]["quote"] == "I live in Lisbon."
    assert http.post("forget", json={"tags": ["move"]}).json()["evidence_ids"] == ["oslo"]
    assert http.delete("messages/nuts").json()["evidence_ids"] == ["nuts"]
    assert http.delete("messages/nuts").status_code == 200
    assert texts(http) == ["I live in Lisbon."]
    assert len(texts(server.http("story"))) == 3


@pytest.mark.parametrize(
    "body",
    [
        {"text": "Hello.", "id": "m1"},
        {"text": "Hello.", "time": "2026-01-01T10:00Z"},
        {"text": "Hello.", "tags": ["a"], "metadata": {"b": 1}},
        {"text": "My key is ghp_" + "a1" * 18},
        [{"text": "Yes."}, {"text": "Sure?", "role": "assistant"}, {"text": "Yes."}],
        [{"text": "One.", "conversation": "a"}, {"text": "Two.", "conversation": "b"}, {"text": "Six.", "id": "six"}],
    ],
)
def test_a_repeated_write_is_harmless(server, request, body):
    http, count = server.http(request.node.callspec.id), len(body) if isinstance(body, list) else 1

    first, second = (http.post("messages", json=body).json() for _ in range(2))

    assert (first["added"], second["added"], second["duplicates"]) == (count, 0, count)
    assert first["ids"] == second["ids"]
    assert len(texts(http)) == count


def test_words_said_again_after_others_are_new(server):
    http, said = server.http("again"), ["I live in Lyon.", "I live in Berlin.", "I live in Lyon."]
    for text in said:
        http.post("messages", json={"text": text})

    assert texts(http) == said


def test_one_bad_message_costs_no_other(server):
    http = server.http("mixed")
    http.post("messages", json={"id": "a", "text": "First."})

    stored = http.post("messages", json=[{"id": "a", "text": "Other."}, {"id": "b", "text": "Second."}]).json()

    assert (stored["ids"], stored["rejected"], stored["problems"][0]["place"]) == ([None, "b"], 1, "record 1")
    assert http.post("messages", json={"id": "a", "text": "Other."}).status_code == 400
    assert texts(http) == ["First.", "Second."]


def test_pages_skip_and_repeat_nothing_while_the_list_changes(server):
    http = server.http("paged", "owner")
    http.post("messages", json=[{"id": f"m{n}", "text": f"Line {n}.", "time": "2026-01-02"} for n in range(7)])

    server.run()
    first = http.get("messages", params={"limit": 3}).json()
    http.post("messages", json={"text": "Earlier.", "time": "2026-01-01"})
    http.post("forget", json={"evidence_id": ["m0", "m1", "m3", "m6"]})
    http.post("messages", json={"id": "m7", "text": "Later.", "time": "2026-01-03"})
    second = http.get("messages", params={"limit": 3, "cursor": first["next_cursor"]}).json()

    assert [message["id"] for message in first["items"] + second["items"]] == ["m0", "m1", "m2", "m4", "m5", "m7"]
    assert second["next_cursor"] is None
    for cursor in ("nonsense", "WzFd", "WyJhIiwxLDFd"):
        assert http.get("messages", params={"cursor": cursor}).status_code == 400


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("messages", b"{", 422, "not JSON"),
        ("messages", b"[" * 100_000, 400, "pars"),
        ("messages", b'{"text": "\\ud800"}', 422, "text"),
        ("messages", {"text": "Hi.", "privat": True}, 422, "privat"),
        ("messages", {"text": "Hi.", "time": "soon"}, 400, "time"),
        ("messages", {"text": "Hi.", "metadata": {"a": "b" * 5000}}, 400, "4,000"),
        ("messages", [{"text": "Hi."}] * 1001, 422, "1000"),
        ("messages", b" " * 8_000_001, 413, "8,000,000"),
        ("recall", {"query": "Hi.", "k": 101}, 422, "100"),
        ("ingest", {"source": "config.toml"}, 422, "source"),
        ("forget", {"everything": "yes"}, 422, "everything"),
        ("forget", {"before": "2030-01-01", "tag": ["a"]}, 422, "tag"),
        ("forget", {}, 400, "Say what"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_by_name(server, path, body, status, words):
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = server.http("refusing", "owner").post(path, content=content)

    assert (response.status_code, words in response.json()["error"]) == (status, True), response.text
    assert list(server.memory.evidence(space="refusing")) == []


def test_a_body_of_unstated_length_is_limited_too(server):
    assert server.http("refusing").post("messages", content=iter([b" " * 1_000_000] * 9)).status_code == 413


def test_health_and_metrics_name_no_space(server):
    http = server.http("story")
    http.get("brief")

    assert http.get(f"{server.url}/healthz", headers={"Authorization": ""}).json() == {"status": "ok"}
    metrics = http.get(f"{server.url}/metrics").text
    assert 'memory_pipeline_requests_total{method="GET",route="/v1/spaces/{space}/brief",status="200"}' in metrics
    assert "story" not in metrics
