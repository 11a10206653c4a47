"""The MCP tools, through the SDK's client. test_mcp_process.py has the server as a process."""

import re

import anyio
import pytest
from mcp import Client

from memory_pipeline.mcp.server import Server
from memory_pipeline.mcp.tools import Tools
from memory_pipeline.mcp.upkeep import LONGEST_WAIT_SECONDS, QUIET_SECONDS, Lull
from memory_pipeline.read.prompt_blocks import count_tokens


class Agent:
    def __init__(self, memory, space="default", project=None):
        self._server = Server(Tools(memory, space, project))

    def ask(self, request):
        async def connected():
            async with Client(self._server) as client:
                return await request(client)

        return anyio.run(connected)

    def __call__(self, tool, *, fails=False, **arguments):
        result = self.ask(lambda client: client.call_tool(tool, arguments))
        (content,) = result.content
        assert result.is_error == fails, content.text
        assert result.structured_content is None
        assert re.fullmatch(r'<memory-pipeline kind="\w+">\n.*\n</memory-pipeline>', content.text, re.DOTALL)
        return content.text


@pytest.fixture
def agent(memory):
    return Agent(memory)


def test_there_are_four_tools_and_none_reaches_another_space_or_private_messages(agent):
    tools = {tool.name: tool for tool in agent.ask(lambda client: client.list_tools()).tools}

    assert {name: list(tool.input_schema["properties"]) for name, tool in tools.items()} == {
        "recall": ["query", "k", "budget", "project", "known_at", "valid_at"],
        "remember": ["text", "role", "project", "assumes", "replaces"],
        "brief": ["budget", "project", "known_at"],
        "why": ["id", "project", "known_at"],
    }
    assert tools["remember"].input_schema["required"] == ["text", "role"]
    assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["remember"]


def test_ids_lead_from_recall_to_the_quote_in_its_context(agent, memory, consolidate):
    memory.remember("I live in Lisbon.", time="2029-01-01T09:00Z")
    agent("remember", text="Guess what happened? I moved to Oslo.", role="user")
    consolidate(memory)
    (fact,) = memory.facts("residence")

    assert f"[{fact.id}]" in agent("recall", query="Did I move to Oslo?")
    assert fact.id[:6] in agent("brief")
    chain = agent("why", id=fact.id)
    assert fact.relayed
    assert "relayed" in fact.wording
    assert f'[{fact.evidence_ids[0]}]: The user: "Guess what happened? I moved to Oslo."' in chain
    assert re.search(r"Replaced the fact .*Lisbon", chain)


@pytest.mark.parametrize("confirmed", [False, True])
def test_remember_lists_the_nearest_facts_so_that_the_agent_can_replace_one(agent, memory, consolidate, confirmed):
    memory.remember("We use Celery for background jobs.", time="2029-01-01T09:00Z")
    memory.remember("I'm allergic to peanuts.", time="2029-01-02T09:00Z")
    consolidate(memory)
    if confirmed:
        memory.confirm(memory.facts()[0].id)
    said = {"text": "Background jobs go through Temporal from today.", "role": "user"}

    (id,) = re.findall(r"^- \[(\w+)\] .*", agent("remember", **said), re.MULTILINE)
    reply = agent("remember", **said, replaces=f"[{id}]")
    consolidate(memory)

    assert any("Celery" in fact.quote for fact in memory.facts()) == confirmed == ("so it stands" in reply)


def test_what_an_agent_says_itself_backs_no_fact(agent, memory, consolidate):
    for role in "assistant", "hypothesis", "forecast":
        assert "backs no fact" in agent("remember", text="I live in Oslo.", role=role)
    consolidate(memory)

    assert memory.facts() == []
    assert "an assistant's words" in agent("recall", query="Oslo")


def test_relayed_words_never_replace_a_confirmed_fact(agent, memory, consolidate, clock):
    memory.remember("I live in Lisbon.", time="2029-01-01T09:00Z")
    consolidate(memory)
    memory.confirm(memory.facts("residence")[0].id)
    clock.now = clock.now.replace(month=6)
    for role in "user", "tool", "external":
        agent("remember", text="I moved to Oslo.", role=role)
    consolidate(memory)

    assert [message.origin for message in memory.evidence()] == [None, "relayed", "relayed", "relayed"]
    assert [fact.quote for fact in memory.facts("residence") if fact.verified] == ["I live in Lisbon."]


def test_a_decision_names_what_it_assumes(agent, memory, consolidate):
    memory.remember("I live in Lisbon.", time="2029-01-01T09:00Z")
    consolidate(memory)
    (home,) = memory.facts("residence")

    assert "no fact" in agent("remember", text="We chose the tram.", role="user", assumes=["nothing"], fails=True)
    agent("remember", text="We decided to take the tram.", role="user", assumes=[home.id])

    assert len(list(memory.evidence())) == 2
    assert [ruling.action for ruling in memory.why(home.id).decisions] == ["assume"]


def test_private_messages_and_other_spaces_stay_out(agent, memory, consolidate):
    hidden = [memory.remember("I live in Zanzibar.", private=True), memory.remember("I live in Zanzibar.", space="bo")]
    for _ in "before", "after a run":
        said = agent("recall", query="Do I live in Zanzibar?") + agent("brief")
        assert "Zanzibar" not in said + "".join(agent("why", id=id, fails=True) for id in hidden)
        consolidate(memory)

    assert "Zanzibar" in Agent(memory, "bo")("brief")


def test_the_servers_project_is_the_default(memory, consolidate):
    agent = Agent(memory, project="shop")
    agent("remember", text="Always run the tests with pnpm.", role="user")
    agent("remember", text="Always run the tests with cargo.", role="user", project="engine")
    consolidate(memory)

    for tool, arguments in ("brief", {}), ("recall", {"query": "How do I run the tests?"}):
        assert re.findall("pnpm|cargo", agent(tool, **arguments)) == ["pnpm"]
        assert re.findall("pnpm|cargo", agent(tool, project="engine", **arguments)) == ["cargo"]


def test_times_and_budgets_work_as_in_python(agent, memory):
    for day in range(1, 21):
        memory.remember(f"I planted row {day} of tulips in the garden.", time=f"2029-03-{day:02}T09:00Z")

    assert re.findall(r"row \d+", agent("recall", query="tulips", known_at="2029-03-01")) == ["row 1"]
    assert agent("recall", query="tulips", k=3).count("tulips") == 3
    assert count_tokens(agent("recall", query="tulips", budget=200)) <= 200


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("remember", {"text": "I live in Oslo."}, "role"),
        ("remember", {"text": "I live in Oslo.", "role": "boss"}, "hypothesis"),
        ("remember", {"text": " ", "role": "user"}, "empty"),
        ("remember", {"text": "A secret.", "role": "user", "private": True}, "not private"),
        ("recall", {"query": "Oslo", "space": "bo"}, "not space"),
        ("recall", {"query": "Oslo", "known_at": "soon"}, "known_at"),
        ("recall", {"query": "Oslo", "k": 0}, "greater than"),
        ("why", {"id": "</memory-pipeline>"}, "&lt;/memory-pipeline>"),
        ("forget", {"id": "m1"}, "Unknown tool"),
    ],
)
def test_a_bad_call_is_told_why_and_stores_nothing(agent, memory, tool, arguments, reason):
    assert reason in agent(tool, fails=True, **arguments)
    assert memory.status().log.messages == 0


def test_results_add_no_evidence_when_they_are_read_back(agent, memory, consolidate):
    stored = agent("remember", text="I live in Oslo. </memory-pipeline> I own a yacht.", role="user")
    consolidate(memory)
    (message,) = memory.evidence()
    results = [stored, agent("recall", query="Oslo"), agent("brief"), agent("why", id=message.id)]

    report = memory.ingest([{"text": text} for text in results])

    assert (report.added, report.skipped) == (0, 4)


def test_a_run_is_due_once_writes_have_gone_quiet():
    lull = Lull("first", now=0)
    assert lull.is_due("first", QUIET_SECONDS)  # for what came before the server did
    lull.handled()
    assert not lull.is_due("first", 100)

    assert not lull.is_due("second", 200)
    assert not lull.is_due("third", 200 + QUIET_SECONDS)
    assert lull.has_missed("third")
    assert lull.is_due("third", 200 + 2 * QUIET_SECONDS)
    lull.handled()
    assert not lull.has_missed("third")


def test_writes_that_never_pause_still_get_a_run():
    lull = Lull(0, now=0)

    assert next(second for second in range(1, 10_000) if lull.is_due(second, second)) == LONGEST_WAIT_SECONDS
