"""What a language model adds to the local extractor, and what it costs: language_model.py EVIDENCE [--home DIR]

With --home, it uses the model that the home's config.toml names, and a second run replays the receipts. Without, it
counts calls against the tests' fake server, with the default settings. A failed gate ends it with an error.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from memory_pipeline import Memory
from memory_pipeline.llm.replay import overlay, replay
from memory_pipeline.llm.work import extract_pending, queue_status
from memory_pipeline.schema.claims import Claim, Quarantined
from memory_pipeline.schema.enums import TRUSTED_SOURCES, Source
from memory_pipeline.stages.claims import extract_claims
from memory_pipeline.store.home import Home


def spending(home: Home, memory: Memory) -> dict[str, Any]:
    spaces = {partition.space for partition in home.log.partitions()}
    said = sum(message.role is Source.USER for space in spaces for message in home.log.messages(space))
    total, status = memory.costs().total, queue_status(home)
    return {
        "user_messages": said,
        "calls": total.calls,
        "failed_calls": total.failed_calls,
        "user_messages_a_call": round(said / total.calls, 1),
        "input_tokens_a_message": round(total.input_tokens / said),
        "output_tokens_a_message": round(total.output_tokens / said),
        "waiting": status.waiting,
        "given_up": status.given_up,
    }


def findings(home: Home, memory: Memory) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    refusals: Counter[str] = Counter()
    for space in {partition.space for partition in home.log.partitions()}:
        messages = list(home.log.messages(space))
        local = extract_claims(messages, home.config.importing.trusted_origins)
        proposals = list(replay(home, messages))
        admitted = [row for row in proposals if isinstance(row, Claim)]
        together = overlay(home, messages, local).claims
        trusted = {message.id for message in messages if message.role in TRUSTED_SOURCES}
        refusals.update(row.reason for row in proposals if isinstance(row, Quarantined))
        counts.update(
            proposed=len(proposals),
            admitted=len(admitted),
            admitted_and_new=sum(claim.extractor != "local" for claim in together),
            messages_with_a_local_claim=len({claim.evidence_id for claim in local.claims}),
            messages_with_a_model_claim=len({claim.evidence_id for claim in admitted}),
            messages_with_either=len({claim.evidence_id for claim in together}),
            untrusted_facts=sum(not set(f.evidence_ids) <= trusted for f in memory.facts(space=space, history=True)),
        )
    return {**counts, "quarantined": dict(refusals.most_common())}


def with_a_model(evidence: Path, path: Path) -> dict[str, Any]:
    with Memory(path) as memory:
        memory.ingest(evidence)
        memory.consolidate()
        home = Home(path)
        return spending(home, memory) | findings(home, memory)


def with_the_fake_server(evidence: Path) -> dict[str, Any]:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
    from fake_provider import FakeProvider  # type: ignore[import-not-found]

    with tempfile.TemporaryDirectory() as path, Memory(path) as memory, FakeProvider([]) as provider:
        provider.configure(path)
        memory.ingest(evidence)
        home = Home(path)
        extract_pending(home)
        return {name: value for name, value in spending(home, memory).items() if "tokens" not in name}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evidence", type=Path)
    parser.add_argument("--home", type=Path)
    args = parser.parse_args()
    figures = with_a_model(args.evidence, args.home) if args.home else with_the_fake_server(args.evidence)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
