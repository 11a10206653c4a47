"""A program written against a release keeps working, so every name in public_surface.txt stays.

Run this file to add new names to that list.
"""

import dataclasses
import enum
import inspect
import tempfile
import typing
from pathlib import Path

import anyio

import memory_pipeline
from memory_pipeline import Memory, dates
from memory_pipeline.cli import main
from memory_pipeline.components import MemoryComponent
from memory_pipeline.config import setting_fields
from memory_pipeline.mcp import serve
from memory_pipeline.mcp.server import Server
from memory_pipeline.mcp.tools import Tools
from memory_pipeline.orchestration.definitions import build_definitions
from memory_pipeline.server.app import App
from memory_pipeline.stages.claims import extract_claims

LISTED = Path(__file__).parents[1] / "data" / "public_surface.txt"  # this file is also run as a script
EXTENSIONS = {"build_definitions": build_definitions, "mcp.serve": serve}


def arguments(name, function):
    for place, each in enumerate(p for p in inspect.signature(function).parameters.values() if p.name != "self"):
        how = "by name" if each.kind is each.KEYWORD_ONLY else f"at {place}"
        yield f"python {name}: {each.name} {how}" + ("" if each.default is each.empty else f" = {each.default!r}")


def results(annotation, seen):
    """The fields of a result, which are also the keys of its JSON."""
    for inner in typing.get_args(annotation):
        yield from results(inner, seen)
    if isinstance(annotation, type) and annotation not in seen:
        seen.add(annotation)
        if issubclass(annotation, enum.Enum):
            yield from (f"value {annotation.__name__}: {each.value}" for each in annotation)
        elif dataclasses.is_dataclass(annotation):
            for name, inner in typing.get_type_hints(annotation).items():
                yield f"result {annotation.__name__}: {name}"
                yield from results(inner, seen)


def result_type(method):
    """The API imports its result types for type checkers alone."""
    names = {}
    for line in inspect.getsource(inspect.getmodule(method)).splitlines():
        if line.startswith(("    from ", "    import ")) and "(" not in line:
            exec(line.strip(), names)
    return typing.get_type_hints(method, localns=names)["return"]


def surface(home):
    yield from (f"python {name}" for name in memory_pipeline.__all__)
    methods = {name: each for name, each in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"}
    seen = set()
    yield from arguments("Memory", Memory.__init__)
    for name, function in {"dates.resolve": dates.resolve, **{f"Memory.{n}": m for n, m in methods.items()}}.items():
        yield f"python {name}"
        yield from arguments(name, function)
        yield from results(result_type(function), seen)
    for name, function in EXTENSIONS.items():
        yield from arguments(name, function)
    yield f"python {extract_claims.__module__}.extract_claims"
    yield from (f"component {name}" for name in MemoryComponent.model_fields)
    for client in (memory_pipeline.RemoteMemory, memory_pipeline.AsyncMemory):
        yield from arguments(client.__name__, client.__init__)
        yield from (f"python {client.__name__}.{name}" for name in dir(client) if name[0] != "_")
    for name, command in main.commands.items():
        yield from (f"command {name}: {flag}" for each in command.params for flag in (*each.opts, *each.secondary_opts))
    yield from (f"setting {name}" for name in setting_fields())
    with Memory(home) as memory:
        yield from (f"topic {topic.key}" for topic in memory.topics())
        for path, verbs in App(memory).openapi()["paths"].items():
            if not path.endswith("/timeline"):  # the page's own data, which may change
                yield from (f"route {verb.upper()} {path}" for verb in verbs)
        for tool in anyio.run(Server(Tools(memory, "default")).list_tools):
            required = tool.input_schema.get("required", ())
            yield from (
                f"mcp {tool.name}: {p}" + " required" * (p in required) for p in tool.input_schema["properties"]
            )
    repository = build_definitions(home).get_repository_def()
    yield from (f"asset {key.to_user_string()}" for key in repository.asset_graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in repository.asset_graph.asset_check_keys)
    yield from (f"job {name}" for name in repository.job_names if not name.startswith("_"))
    yield from (f"trigger {each.name}" for each in (*repository.schedule_defs, *repository.sensor_defs))


def test_no_released_name_goes_and_no_new_one_comes_unseen(home_path):
    listed, offered = set(LISTED.read_text().splitlines()), set(surface(home_path))

    assert sorted(listed - offered) == [], "programs rely on these"
    assert sorted(offered - listed) == [], (
        f"if these are to stay for good, run `python tests/memory/{Path(__file__).name}`"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        LISTED.write_text("".join(f"{line}\n" for line in sorted({*LISTED.read_text().splitlines(), *surface(folder)})))
