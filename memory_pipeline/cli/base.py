"""What every command shares: the home, the scope flags, progress, and errors as messages and exit statuses."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from memory_pipeline import progress
from memory_pipeline.cli.output import Output
from memory_pipeline.client.discovery import local_server
from memory_pipeline.errors import BadArgument, MemoryPipelineError
from memory_pipeline.memory import Memory
from memory_pipeline.store.home import HOME_VARIABLE

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_HOME_HELP = f"The memory's folder. Default: {HOME_VARIABLE}, then ~/.memory-pipeline."
HOME: tuple[Decorator, ...] = (
    click.option("--home", metavar="DIR", help=_HOME_HELP),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)
SPACE = (click.option("--space", metavar="NAME", help="The person or tenant. Default: default."), *HOME)
READ = (
    click.option("--project", metavar="NAME", help="Only this project, what has no project, and personal facts."),
    click.option("--known-at", metavar="TIME", help="As known then. A date means the end of that day."),
    *SPACE,
)


# The headings of `--help`, each with the modules of `commands/` that it covers.
_HEADINGS = {
    "Start": ("demo", "ingest"),
    "Read": ("recall", "facts", "topics", "sql", "export"),
    "Give it to an agent": ("connect", "mcp", "serve"),
    "Correct": ("review", "retract_and_forget"),
    "Operate": ("run_and_maintain", "ui", "costs"),
    "Reflect": ("reflection",),
}


class Commands(click.Group):
    def by_heading(self) -> dict[str, list[click.Command]]:
        def of(module: str) -> list[click.Command]:
            return [each for each in self.commands.values() if each.callback.__module__.endswith(f".{module}")]

        return {heading: [each for module in modules for each in of(module)] for heading, modules in _HEADINGS.items()}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in self.by_heading().items():
            with formatter.section(heading):
                formatter.write_dl([(f"{each.name:<15}", each.get_short_help_str(120)) for each in commands])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="memory-pipeline")
@click.option("--home", metavar="DIR", help=_HOME_HELP)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(home: str | None, as_json: bool) -> None:
    """Long-term memory for AI agents. Start with `memory-pipeline demo`."""


def command(
    name: str, scope: tuple[Decorator, ...] = READ, *, opens_home: bool = True, served: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Register `body(memory, out, **flags)`. Without `opens_home`, it gets the home's name, or None, instead.

    A `served` command makes its calls on the home's server, if one is running, which has everything loaded already.
    """

    def register(body: Callable[..., None]) -> click.Command:
        @functools.wraps(body)
        def run(home: str | None, as_json: bool, **flags: Any) -> None:
            before_command = click.get_current_context().find_root().params
            home = home or before_command.get("home")
            with Output(as_json=as_json or bool(before_command.get("as_json"))) as out, progress.reporting_to(out):
                try:
                    if served and not flags.get("private") and _on_server(home, lambda m: body(m, out, **flags)):
                        return
                    if opens_home:
                        with Memory(home) as memory:
                            body(memory, out, **flags)
                    else:
                        body(home, out, **flags)
                except BrokenPipeError:
                    raise
                except (MemoryPipelineError, OSError) as error:
                    out.error(error)
                    raise click.exceptions.Exit(2 if isinstance(error, BadArgument) else 1) from None

        own_options = run.__dict__.pop("__click_params__", [])
        for option in reversed(scope):
            option(run)
        run.__dict__.setdefault("__click_params__", []).extend(own_options)
        return main.command(name)(run)

    return register


def _on_server(home: str | None, read: Callable[[Any], None]) -> bool:
    """False if there is none, or it refuses. The home itself then gives the answer, or the error in its own words."""
    if server := local_server(home):
        with server, suppress(MemoryPipelineError):
            read(server)
            return True
    return False
