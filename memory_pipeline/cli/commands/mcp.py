"""`mcp`: the server that an agent starts."""

import click

from memory_pipeline.cli.base import SPACE, command
from memory_pipeline.cli.commands.connect import url_option
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory


@command("mcp", SPACE)
@click.option("--project", metavar="NAME", help="The tools' default project. `.` is that of the working folder.")
@url_option
def mcp(memory: Memory, out: Output, space: str | None, project: str | None, url: str | None) -> None:
    """Serve recall, remember, brief and why for one space, over MCP on standard input and output."""
    from memory_pipeline.mcp import serve

    serve(memory, space=space, project=project, url=url)
