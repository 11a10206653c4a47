"""Nobody gets in where they don't belong."""

import json
import logging
import re

import anyio
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from served import served

from memory_pipeline.cli import main

SETTINGS = '[server]\nallowed_hosts = ["memory.test"]\nallowed_origins = ["https://app.test"]\n'
SECRET = "The xylophone is in the attic."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("access"), SETTINGS) as running:
        running.memory.remember(SECRET, id="m1", space="kim")
        yield running


@pytest.fixture(scope="module")
def operations(server):
    """Every documented call in a space, so that a new one is covered by itself."""
    paths = server.http("kim").get(f"{server.url}/openapi.json").json()["paths"]
    return [
        (verb.upper(), re.sub(r"{\w+}", "m1", path.replace("{space}", "kim")), operation["operationId"])
        for path, verbs in paths.items()
        for verb, operation in verbs.items()
        if "{space}" in path
    ] + [("POST", "/v1/spaces/kim/mcp", "mcp")]


def token(server, *arguments):
    return CliRunner().invoke(main, ["--home", str(server.memory.home), "token", *arguments])


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.mark.parametrize(("header", "status"), [("", 401), ("Bearer mpt_0", 401), ("Basic a2lt", 401), (None, 403)])
def test_every_call_needs_a_token_of_its_space(server, operations, header, status):
    http, headers = server.http("bo", "owner"), {} if header is None else {"Authorization": header}

    answers = {http.request(verb, server.url + path, headers=headers).status_code for verb, path, _ in operations}

    assert answers == {status}


def test_scopes(server, operations):
    def refused(scope):
        http = server.http("kim", scope)
        return {name for verb, path, name in operations if http.request(verb, server.url + path).status_code == 403}

    by_a_person = {"confirm", "correct", "retract", "dismiss", "close_loop", "forget", "forget_message"}
    operations = [each for each in operations if each[2] != "consolidate"]
    assert refused("write") == by_a_person
    assert refused("read") == by_a_person | {"remember", "ingest"}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("messages", {"text": "Hi.", "space": "kim"}),
        ("ingest", {"source": [{"text": "Hi."}, {"text": "Hi.", " Space": "kim"}]}),
        ("ingest", {"source": [{"text": "Hi.", "Origin": "confirmed "}]}),
        ("ingest", {"source": [{"text": "Hi.", "speaker": "Bo"}], "owner": "Bo"}),
        ("recall", {"query": "diary", "private": True}),
    ],
)
def test_no_argument_reaches_further_than_the_token(server, path, body):
    assert server.http("bo").post(path, json=body).status_code == 403
    assert [[m.text for m in server.memory.evidence(space=space)] for space in ("kim", "bo")] == [[SECRET], []]


def test_only_an_owner_displaces_a_confirmed_fact(server):
    agent, owner = server.remote("ana"), server.remote("ana", "owner")
    agent.remember("I live in Lyon.")
    server.run()
    id = owner.confirm(agent.facts()[0].id)

    agent.remember("I live in Lima.", replaces=id)
    server.run()

    assert id in [fact.id for fact in agent.facts()]
    assert owner.correct(id, "I live in Oslo.").verified
    assert id not in [fact.id for fact in agent.facts()]


def test_a_token_is_made_listed_and_revoked_while_the_server_runs(server):
    http, secret = server.http("kim"), token(server, "create", "--space", "kim", "--name", "laptop").stdout.split()[-1]
    assert http.get("messages", headers=bearer(secret)).json()["items"][0]["text"] == SECRET
    assert not [file for file in server.memory.home.glob("*.*") if secret[4:].encode() in file.read_bytes()]

    (id,) = [each["id"] for each in json.loads(token(server, "list", "--json").stdout) if each["name"] == "laptop"]
    assert token(server, "revoke", id).exit_code == 0
    assert http.get("messages", headers=bearer(secret)).status_code == 401
    assert [token(server, "revoke", "%").exit_code, token(server, "revoke").exit_code] == [1, 2]


def test_the_list_of_spaces_is_the_tokens_own(server):
    def spaces(secret):
        page = server.http("bo").get(f"{server.url}/v1/spaces", headers=bearer(secret)).json()
        return [each["space"] for each in page["items"]]

    assert spaces(server.token("bo")) == ["bo"]
    assert "kim" in spaces(token(server, "create", "--all-spaces").stdout.strip())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.test"}, 403),
        ({"Host": "127.0.0.1.rebound.test"}, 403),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Memory.test", "Origin": "https://Memory.test"}, 200),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://app.test"}, 200),
    ],
)
def test_host_and_origin(server, headers, status):
    response = server.http("kim").get("messages", headers=headers)

    assert response.status_code == status
    assert ("access-control-allow-origin" in response.headers) == (headers.get("Origin") == "https://app.test")


def test_one_tokens_rate_is_not_anothers(server):
    settings = server.memory.home / "config.toml"
    before = settings.read_text()
    settings.write_text(before.replace("[server]", "[server]\nrequests_per_minute = 2"))
    try:
        eager = server.http("kim")
        answers = [eager.get("messages") for _ in range(3)]
        assert [each.status_code for each in answers] == [200, 200, 429]
        assert int(answers[-1].headers["Retry-After"]) >= 1
        assert server.http("kim").get("messages").status_code == 200
    finally:
        settings.write_text(before)


def test_the_log_holds_no_words_even_of_a_failure(server, caplog, monkeypatch):
    def failing(*_, **__):
        raise RuntimeError(SECRET)

    http = server.http("kim")
    monkeypatch.setattr(server.memory, "_read", failing)
    with caplog.at_level(logging.INFO, "memory_pipeline"):
        http.post("messages", json={"text": SECRET, "xylophone": 1})
        http.get("xylophone", params={"tags": SECRET})
        failed = http.post("recall", json={"query": SECRET})

    assert (failed.status_code, "RuntimeError" in caplog.text) == (500, True)
    assert "xylophone" not in caplog.text + failed.text


def test_the_mcp_tools_work_in_the_tokens_space_and_scope(server):
    async def call(secret, path, *calls):
        async with (
            httpx2.AsyncClient(headers=bearer(secret), trust_env=False, verify=False) as http,
            Client(streamable_http_client(server.url + path, http_client=http)) as client,
        ):
            return [(await client.call_tool(*each)).content[0].text for each in calls]

    remember, recall = (
        ("remember", {"text": "I play the oboe.", "role": "user"}),
        ("recall", {"query": "xylophone oboe"}),
    )
    _, found, too_many = anyio.run(
        call, server.token("mei"), "/mcp", remember, recall, ("recall", {"query": "oboe", "k": 101})
    )
    refused, kims = anyio.run(call, server.token("kim", "read"), "/v1/spaces/kim/mcp", remember, recall)

    assert ("oboe" in found, "attic" in found, "at most 100" in too_many) == (True, False, True)
    assert ("oboe" in kims, "attic" in kims, "Stored" in refused) == (False, True, False)
