"""Writes the three reference pages from the code. `make docs` runs it, and a test fails on a stale page."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

import memory_pipeline
from memory_pipeline import Memory
from memory_pipeline.cli import main
from memory_pipeline.config import setting_fields

NOTE = "<!-- Written by docs/generate.py from the code. Edit that, and run `make docs`. -->"

COMMANDS = """\
# Commands

`memory-pipeline COMMAND`, one command a call. Results go to standard output, progress and notices to standard error.
The exit status is 0 when done, 1 when failed, and 2 for bad usage. `--json` prints what the
[Python call](python.md) returns, or `{"error": ...}`. `run` is `consolidate` there, and `eval` is `evaluate`.
"""

SETTINGS = """\
# Configuration

`config.toml` is in the home. Every setting is optional, and a running process follows an edit. An unknown key or a bad
value is an error that names it. A setting that changes what is derived makes its stage stale, and the next run restates
it: see [operations](operations.md).

```toml
timezone = "Europe/Paris"

[schedule]
cron = "30 2 * * *"

[importing]
watch = ["~/notes", { path = "~/.claude/projects", space = "work" }]
```

| Environment variable | Meaning |
|---|---|
| `MEMORY_PIPELINE_HOME` | The home, without `--home`. Default: `~/.memory-pipeline`. |
| `MEMORY_PIPELINE_KEY_FILE` | The key of private messages. Default: `~/.config/memory-pipeline/private.key`. |
| `MEMORY_PIPELINE_TOKEN` | The token of a [client](serving.md#clients) that is given none. |
| `MEMORY_PIPELINE_CACHE` | The folder of converted embedding models. Default: in the user's cache folder. |
| `MEMORY_PIPELINE_SHARED` | The folder that a [cluster](cluster.md)'s workers share. |
"""

PYTHON = """\
# Python API

The public names are `Memory`, its [clients](serving.md#clients) and the errors, all in `memory_pipeline`, and
`memory_pipeline.dates.resolve`. Results are frozen dataclasses, whose fields are the keys of the command's `--json`
output. These are public too, and all else is internal:

- `build_definitions`, `MemoryComponent` and `MemoryResource`, for [Dagster](data-teams.md#in-your-own-dagster-project)
- the adapters for [agent frameworks](serving.md#frameworks), and [`mcp.serve`](agents.md#the-mcp-server)
- `extract_claims(messages)` and a format's entries, for [extending it](extending.md)

| Keyword | Meaning |
|---|---|
| `space` | The person or tenant. It defaults to `"default"`, never to all spaces. |
| `project` | That project's entries, those with no project, and facts on personal topics. |
| `known_at` | Read as the memory was then. It is inclusive and defaults to the clock. A date is the end of that day. |
| `valid_at` | What held in the world then. It defaults to `known_at`. |
| `tags`, `metadata`, `conversation`, `speaker` | A read sees [only these messages](labels.md), and their facts. |
"""


def commands() -> Iterator[str]:
    yield COMMANDS
    root = click.Context(main, info_name="memory-pipeline", terminal_width=110, **main.context_settings)
    yield "| To | Commands |\n|---|---|"
    for heading, listed in main.by_heading().items():
        yield f"| {heading} | {', '.join(f'[`{each.name}`](#{each.name})' for each in listed)} |"
    for name, command in sorted(main.commands.items()):
        yield f"\n## {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```"


def settings() -> Iterator[str]:
    yield SETTINGS.rstrip()
    last = None
    for name, field in setting_fields().items():
        section, _, key = name.rpartition(".")
        if section != last:
            yield f"\n## {f'`[{section}]`' if section else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|"
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        yield f"| `{key}` | {default} | {field.description} |"
        last = section


def python() -> Iterator[str]:
    yield PYTHON
    yield "## Memory\n\n`Memory(home=None, clock=None, *, background=False)`, best in a `with` block.\n"
    yield inspect.getdoc(Memory)
    for name, method in inspect.getmembers(Memory, inspect.isfunction):
        if not name.startswith("_"):
            signature = inspect.signature(method)
            plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()][1:]
            call = signature.replace(parameters=plain, return_annotation=signature.empty)
            result = re.sub(r"'|\b[a-z_.]+\.", "", inspect.formatannotation(signature.return_annotation))
            yield f"\n### {name}\n\n`{name}{call} -> {result}`\n\n{inspect.getdoc(method)}"
    yield "\n## Errors\n\n| Error | Meaning |\n|---|---|"
    for name in memory_pipeline.__all__:
        if issubclass(error := getattr(memory_pipeline, name), Exception):
            yield f"| `{name}` | {inspect.getdoc(error)} |"


def pages() -> dict[Path, str]:
    writers = {"commands.md": commands, "configuration.md": settings, "python.md": python}
    return {Path(__file__).with_name(name): "\n".join([NOTE, *write(), ""]) for name, write in writers.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
