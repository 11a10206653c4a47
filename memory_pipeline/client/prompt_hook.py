"""Recall on every prompt: a few lines when a running server finds something that the conversation has not had.

The agent waits for it, so it loads neither pydantic nor the HTTP client, and it never opens the home's own tables.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from memory_pipeline.client.discovery import local_address
from memory_pipeline.connect.hook_protocol import Event, answer
from memory_pipeline.connect.remote_tokens import kept_token
from memory_pipeline.connect.sent_memories import COMPACTED, Told
from memory_pipeline.importers.filters.own_output import without_own_output
from memory_pipeline.importers.transcripts.projects import project_of

WAIT_SECONDS = 2.0
_HITS = 3
_TOKENS = 400
_QUERY_CHARACTERS = 1000  # of a longer prompt, half from each end: what is pasted lies between
_COMMAND = re.compile(r"/[\w:-]+")
# An agent may put tagged context before what was typed. Gemini CLI does so with the brief.
_PREPENDED = re.compile(r"\A(?:\s*<([a-z]+[-_][\w-]+)>.*?</\1>)+", re.DOTALL)
_ENTRY = re.compile(r"^- \[(.*?)\] .*(?:\n  .*)*", re.MULTILINE)


def run_alone(arguments: list[str]) -> bool:
    """Run with the flags that `connect` writes. False for any others, which the command line then reads."""
    flags = dict(zip(arguments[::2], arguments[1::2], strict=False))
    if len(arguments) % 2 or not {"--home", "--space"} <= flags.keys() <= {"--home", "--space", "--agent", "--url"}:
        return False
    run(Path(flags["--home"]).expanduser(), flags["--space"], flags.get("--agent"), flags.get("--url"))
    return True


def run(home: Path, space: str, agent: str | None, url: str | None) -> None:
    try:
        event = Event.read()
        server = (url, kept_token(home, url, space) or "") if url else local_address(home)
        query = _query(event.prompt)
        if server and query:
            project = project_of(event.folder, _aliases(home)) if event.folder else None
            asked = {"query": query, "k": _HITS, "budget": _TOKENS, "ids": True, "project": project}
            recall = _post(*server, f"/v1/spaces/{quote(space, safe='').replace('.', '%2E')}/recall", asked)
            answer(agent, "prompt", _news(recall, event, Told(home, agent, space, event.conversation)))
    except Exception as error:  # Nothing here may stop a prompt.
        reason = f"{type(error).__name__} {getattr(error, 'code', '')}".strip()
        print(f"memory-pipeline: no recall for this prompt ({reason}). Try `memory-pipeline doctor`.", file=sys.stderr)


def _query(prompt: str) -> str:
    text, half = without_own_output(_PREPENDED.sub("", prompt)).strip(), _QUERY_CHARACTERS // 2
    if _COMMAND.fullmatch(text):
        return ""
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _aliases(home: Path) -> dict[str, str]:
    import tomllib

    try:
        return dict(tomllib.loads((home / "config.toml").read_text("utf-8")).get("importing", {})["project_aliases"])
    except (FileNotFoundError, KeyError):
        return {}
    except ValueError:  # The full reader forgives more.
        from memory_pipeline.config import load_config

        return load_config(home / "config.toml").importing.project_aliases


def _post(url: str, token: str, path: str, body: dict[str, Any]) -> Any:
    from urllib.request import ProxyHandler, Request, build_opener

    request = Request(url.rstrip("/") + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    is_direct = urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")
    with build_opener(ProxyHandler({} if is_direct else None)).open(request, timeout=WAIT_SECONDS) as response:
        return json.load(response)


def _news(recall: dict[str, Any], event: Event, told: Told) -> str:
    """The verdict speaks for the best entry. If that one is no news, the weaker ones are not worth sending alone."""
    prompt = recall["prompt"]
    entries = list(_ENTRY.finditer(prompt))
    if recall["verdict"] != "found" or not entries:
        return ""
    known = {
        hit["evidence_id"]
        for hit in recall["hits"]
        if hit["excerpt"].casefold() in event.prompt.casefold()
        or (event.conversation and hit["conversation"] == event.conversation and COMPACTED not in told)
    }
    known |= {fact["id"] for fact in recall["facts"] if known.intersection(fact["evidence_ids"])}
    new = [entry for entry in entries if entry[1] not in known and entry[1] not in told]
    if entries[0] not in new:
        return ""
    told.add(entry[1] for entry in new)
    return str(prompt[: entries[0].start()] + "\n".join(entry[0] for entry in new) + prompt[entries[-1].end() :])
