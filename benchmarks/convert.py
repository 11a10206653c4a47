"""Convert a question set to evidence and questions: python benchmarks/convert.py FILE FOLDER

FILE is LoCoMo's `locomo10.json` (snap-research/locomo), LongMemEval's `longmemeval_s.json` (xiaowu0162/LongMemEval),
either of them gzipped, or one of `own_sets/*.toml`. FOLDER gets `evidence.jsonl.gz` and `questions.jsonl`.
"""

import argparse
import gzip
import json
import random
import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from people import diaries

from memory_pipeline.importers.parsing.json_stream import Cursor

Row = dict[str, Any]
LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "false-premise"}
BORROWED_SHARE = 0.25


class Space(NamedTuple):
    name: str
    evidence: list[Row]
    questions: list[Row]


def locomo(chat: Row) -> Space:
    space, talk = chat["sample_id"], chat["conversation"]
    evidence = []
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        time = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[session]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            said = {"id": f"{space}/{turn['dia_id']}", "speaker": turn["speaker"], "text": turn["text"] + photo}
            evidence.append(said | {"conversation": session, "role": "user", "time": time.isoformat()})
    known, questions = {row["id"] for row in evidence}, []
    for asked in chat["qa"]:
        kind = LOCOMO_KINDS[asked["category"]]
        # A few labels hold several ids, or a stray colon.
        labels = re.findall(r"D:?(\d+):(\d+)", " ".join(asked["evidence"]))
        ids = sorted(known & {f"{space}/D{int(session)}:{int(turn)}" for session, turn in labels})
        if ids or kind == "false-premise":
            questions.append({"kind": kind, "question": asked["question"], "evidence": ids * (kind != "false-premise")})
    return Space(space, evidence, questions)


def longmemeval(history: Row) -> Space:
    def moment(text: str) -> datetime:
        return datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)

    space, evidence, answers = f"lme-{history['question_id']}", [], []
    for number, (when, turns) in enumerate(zip(history["haystack_dates"], history["haystack_sessions"], strict=True)):
        for place, turn in enumerate(turns):
            if turn["content"].strip():
                said = {"id": f"{space}/{number}:{place}", "role": turn["role"], "text": turn["content"]}
                evidence.append(said | {"conversation": f"session-{number}", "time": moment(when).isoformat()})
                answers += [said["id"]] if turn.get("has_answer") else []
    # Some sessions are dated later on the day of their question.
    asked = {"question": history["question"], "known_at": f"{moment(history['question_date']).date()}T23:59:59Z"}
    if history["question_id"].endswith("_abs"):
        return Space(space, evidence, [asked | {"kind": "false-premise", "evidence": []}])
    return Space(space, evidence, [asked | {"kind": history["question_type"], "evidence": answers}] if answers else [])


def own_set(name: str, written: Row) -> Space:
    evidence = []
    for day, lines in written["days"].items():
        for minute, (id, who, text) in enumerate(re.findall(r"^(\d+) (.+?): (.+)$", lines, re.MULTILINE)):
            voice = {"role": who} if who in ("user", "assistant") else {"role": "user", "speaker": who}
            evidence.append({"id": id, "conversation": day, "time": f"{day}T12:{minute:02}:00Z", "text": text} | voice)
    questions = [
        {"kind": "answerable" if ids else "never-discussed", "question": question, "evidence": [*map(str, ids)]}
        for question, ids in written["questions"].items()
    ]
    return Space(name, evidence, questions)


def read_spaces(path: Path) -> Iterator[Space]:
    if path.suffix == ".toml":
        written = tomllib.loads(path.read_text("utf-8"))
        if "traits" in written:
            yield from (Space(f"{path.stem}-{n}", *drawn) for n, drawn in enumerate(diaries(written)))
        else:
            yield own_set(path.stem, written)
        return
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        cursor = Cursor(file)  # LongMemEval's file is too large to read at once.
        for _ in cursor.elements():
            item = cursor.value()
            yield locomo(item) if "conversation" in item else longmemeval(item)


def never_discussed(questions: list[Row], speakers: dict[str, list[str]]) -> Iterator[Row]:
    """Other spaces' questions, with this space's names put in. A few will happen to have an answer."""
    chance, answerable = random.Random(0), [question for question in questions if question["evidence"]]
    if len(speakers) < 2 or any(question["kind"] == "by-trait" for question in questions):  # Diaries are all alike.
        return
    for question in chance.sample(answerable, round(BORROWED_SHARE * len(answerable))):
        space = chance.choice([name for name in speakers if name != question["space"]])
        names = dict(zip(speakers[question["space"]], speakers[space], strict=False))
        text = "".join(names.get(word, word) for word in re.split(r"(\w+)", question["question"]))
        yield {"space": space, "kind": "never-discussed", "question": text, "evidence": []}


def convert(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    questions, speakers = [], {}
    with gzip.open(folder / "evidence.jsonl.gz", "wt", encoding="utf-8") as file:
        for space in read_spaces(source):
            file.writelines(_lines({"space": space.name} | row for row in space.evidence))
            questions += [{"space": space.name} | question for question in space.questions]
            speakers[space.name] = sorted({row["speaker"] for row in space.evidence if "speaker" in row})
    with (folder / "questions.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(_lines([*questions, *never_discussed(questions, speakers)]))


def _lines(rows: Iterable[Row]) -> Iterator[str]:
    return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, metavar="FILE")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    convert(**vars(parser.parse_args()))
