"""`serve`, and the tokens that let callers in."""

from dataclasses import asdict

import click

from memory_pipeline.cli.base import HOME, SPACE, command
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory
from memory_pipeline.store import tokens
from memory_pipeline.store.tokens import Scope, Token


@command("serve", HOME, opens_home=False)
@click.option(
    "--host", metavar="ADDRESS", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in."
)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8765, help="Default: 8765. 0 is any free one."
)
def serve(folder: str | None, out: Output, host: str, port: int) -> None:
    """Serve the home over HTTP and MCP, and draw facts from new messages as they come."""
    from memory_pipeline.server import listener

    with listener.listen(host, port) as sock, Memory(folder, background=True) as memory:

        def announce(url: str) -> None:
            out.result({"url": url}, lambda: out.line(f"Serving {memory.home} at {url}"))
            if all(each.revoked_at for each in tokens.list_tokens(memory._home.log)):
                out.notice("Callers need a token, and there is none yet: `memory-pipeline token create --space NAME`.")

        listener.serve(memory, host, sock, announce)


@command("token", SPACE)
@click.argument("action", type=click.Choice(["create", "list", "revoke"]))
@click.argument("id", required=False)
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in Scope]),
    default=Scope.WRITE.value,
    help="Each includes those before it. Only `owner` can confirm, correct, retract, forget and read private messages. "
    "Default: write.",
)
@click.option("--all-spaces", is_flag=True, help="For a backend that serves many people.")
@click.option("--name", metavar="TEXT", help="What it is for. `list` shows it.")
def token(
    memory: Memory,
    out: Output,
    action: str,
    id: str | None,
    scope: str,
    all_spaces: bool,
    name: str | None,
    space: str | None,
) -> None:
    """Create a token for the server, list them, or revoke the one with this ID."""
    home = memory._home
    if (id is None) == (action == "revoke"):
        raise click.UsageError("`revoke` takes the id that `token list` shows, and `create` and `list` take none.")
    if all_spaces and space is not None:
        raise click.UsageError("Give --space or --all-spaces, not both.")
    if id is not None:
        revoked = tokens.revoke_token(home.log, id, home.now())
        out.result(revoked, lambda: out.line(f"Revoked {revoked.id}."))
    elif action == "list":
        listed = [each for each in tokens.list_tokens(home.log) if space in (None, each.space) or each.space is None]
        rows = [(t.id, t.name, _reach(t), t.scope, t.created_at, t.revoked_at) for t in listed]
        out.result(listed, lambda: out.table(["Id", "Name", "For", "Scope", "Created", "Revoked"], rows, "No tokens."))
    else:
        name = name and name.encode("utf-8", "replace").decode()
        reach = None if all_spaces else memory._space(space)
        made, secret = tokens.create_token(home.log, reach, Scope(scope), name, home.now())
        out.notice(f"Token {made.id} has the scope `{made.scope}` in {_reach(made)}. It is shown only this once:")
        out.result(asdict(made) | {"token": secret}, lambda: click.echo(secret))


def _reach(token: Token) -> str:
    return "every space" if token.space is None else f"the space {token.space}"
