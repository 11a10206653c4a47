"""The adapters, in the real frameworks, with a scripted model. Importing those takes seconds."""

import asyncio

import pytest
from served import served

from memory_pipeline import BadInput

pytestmark = pytest.mark.slow
QUESTION = "Where is the xylophone?"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("frameworks")) as running:
        yield running


@pytest.fixture
def space(server, request):
    """With a fact for the brief, a message for recall, and a neighbour."""
    name = request.node.name
    server.memory.remember("I live in Lyon.", space=name)
    server.memory.remember("The xylophone is in the attic.", role="assistant", space=name)
    server.memory.remember("The xylophone is in Lima.", space="neighbour")
    server.run()
    return name


@pytest.fixture(params=["local", "remote"])
def memory(server, space, request):
    return server.memory if request.param == "local" else server.remote(space)


def said(memory, space):
    return [(m.role, m.text, m.tags) for m in memory.evidence(space=space, conversation="c1")]


def check_context(prompt):
    assert [word in prompt for word in ("Be brief.", "Lyon", "attic", "Lima", QUESTION)] == [True] * 3 + [False] * 2


TURNS = [("user", QUESTION), ("assistant", "Upstairs."), ("user", "Thanks."), ("assistant", "Gladly.")]


@pytest.mark.parametrize("streamed", [False, True])
def test_an_openai_agent_remembers_and_recalls(memory, space, streamed):
    from agents import Agent, RunConfig, Runner, Session, SQLiteSession
    from agents.testing import ScriptedModel, assistant_message, function_call

    from memory_pipeline.integrations.openai_agents import MemorySession, memory_tools

    calls = [
        function_call("recall", {"query": "Where do I live?"}, call_id="1"),
        function_call("why", {"id": "absent"}, call_id="2"),
    ]
    model = ScriptedModel([calls, [assistant_message("Upstairs.", item_id="a")], [assistant_message("Gladly.")]])
    agent = Agent("helper", instructions="Be brief.", model=model, tools=memory_tools(memory, space=space))
    session = MemorySession(SQLiteSession("c1"), memory, space=space, tags="chat")
    config = RunConfig(call_model_input_filter=session.input_filter(), tracing_disabled=True)

    async def talk():
        for text in (QUESTION, "Thanks."):
            if streamed:
                [_ async for _ in Runner.run_streamed(agent, text, session=session, run_config=config).stream_events()]
            else:
                await Runner.run(agent, text, session=session, run_config=config)
        return await session.get_items()

    history = asyncio.run(talk())

    assert isinstance(session, Session)
    check_context(model.calls[0].system_instructions)
    check_context(model.calls[1].system_instructions)
    recalled, failed = (item["output"] for item in history if item.get("type") == "function_call_output")
    assert ("I live in Lyon." in recalled, "absent" in failed, "attic" in str(history)) == (True, True, False)
    assert said(memory, space) == [(*turn, ("chat",)) for turn in TURNS]


@pytest.mark.parametrize("awaited", [False, True])
def test_a_langgraph_agent_remembers_and_recalls(memory, space, awaited):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver

    from memory_pipeline.integrations.langgraph import MemoryMiddleware, memory_tools

    prompts = []

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            assert "space" not in tools[0].args
            return self

        def _generate(self, messages, *arguments, **options):
            prompts.append(messages[0].text)
            return super()._generate(messages, *arguments, **options)

    def of_the_user(config):
        return config["configurable"].get("user_id")

    def say(text, **configurable):
        arguments = {"messages": [{"role": "user", "content": text}]}, {"configurable": configurable}
        return (asyncio.run(agent.ainvoke(*arguments)) if awaited else agent.invoke(*arguments))["messages"]

    calls = [
        {"name": "recall", "args": {"query": "Where do I live?"}, "id": "1"},
        {"name": "why", "args": {"id": "absent"}, "id": "2"},
    ]
    saver = InMemorySaver()
    agent = create_agent(
        Model(messages=iter([AIMessage("", tool_calls=calls), "Upstairs.", "Gladly."])),
        memory_tools(memory, space=of_the_user),
        system_prompt="Be brief.",
        middleware=[MemoryMiddleware(memory, space=of_the_user, tags=["chat"])],
        checkpointer=saver,
    )

    say(QUESTION, thread_id="c1", user_id=space)
    history = say("Thanks.", thread_id="c1", user_id=space)

    check_context(prompts[0])
    check_context(prompts[1])
    recalled, failed = (message.text for message in history if message.type == "tool")
    assert ("I live in Lyon." in recalled, "absent" in failed) == (True, True)
    assert "attic" not in str(list(saver.list(None)))
    assert said(memory, space) == [(*turn, ("chat",)) for turn in TURNS]
    with pytest.raises(BadInput, match="space"):
        say("Who am I?", thread_id="c2")
