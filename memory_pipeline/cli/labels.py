"""The flags that give a message its labels, and those that filter by them."""

import json
from collections.abc import Callable
from typing import Any

import click


def _json_object(_: click.Context, __: click.Parameter, text: str | None) -> object:
    try:
        if text is None or isinstance(value := json.loads(text), dict):
            return text and value
    except (ValueError, RecursionError):
        pass
    raise click.BadParameter("""it is no JSON object. Write it like '{"ticket": 12}'.""")


def labels(body: Callable[..., Any], tag: str = "Your own label.", metadata: str = "Your own JSON object.") -> Any:
    click.option("--metadata", metavar="JSON", callback=_json_object, help=metadata)(body)
    return click.option("--tag", "--tags", "tags", metavar="TAG", multiple=True, help=f"{tag} Repeatable.")(body)


def filters(body: Callable[..., Any]) -> Any:
    labels(body, "Only messages with this tag.", "Only messages whose metadata has these keys and values.")
    click.option("--speaker", metavar="NAME", help="Only this speaker's messages: `user` is the owner.")(body)
    return click.option("--conversation", metavar="ID", help="Only the messages of this conversation.")(body)
