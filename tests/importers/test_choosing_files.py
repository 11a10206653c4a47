"""Which files are read, and in which encoding."""

import json
import shutil

import pytest

from memory_pipeline import BadInput


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def texts(memory):
    return sorted(message.text for message in memory.evidence())


@pytest.mark.parametrize("zipped", [False, True])
def test_what_git_ignores_is_left_out_and_counted(memory, tmp_path, zipped):
    ignores = {".gitignore": "vendor/\n*.txt\n!\n", "docs/.gitignore": "!keep.txt\n/draft.md\n"}
    notes = ["notes.md", "docs/keep.txt", "docs/more/draft.md", "vendor/a/README.md", "out.txt", "docs/draft.md"]
    folder = lay_out(tmp_path / "shop", ignores | {name: name for name in notes})

    report = memory.ingest(shutil.make_archive(folder, "zip", folder) if zipped else folder)

    assert texts(memory) == sorted(notes[:3])
    assert report.skipped_because == {"file or folder in a .gitignore": 3}
    assert memory.ingest(folder / "out.txt").added == 1


def test_exclude_leaves_out_folders_projects_and_conversations(memory, tmp_path, home_path):
    (home_path / "config.toml").write_text('[importing]\nexclude = ["diary", "/clients/acme", "lab-*", "Therapy"]\n')
    turn = {"type": "user", "parentUuid": None, "cwd": "/clients/acme/site", "message": {"content": "Folder."}}
    chat = [{"uuid": "c", "name": "therapy", "chat_messages": [{"sender": "human", "text": "Title."}]}]
    rows = [{"text": "Project.", "project": "lab-2"}, {"text": "Id.", "conversation": "diary"}]
    files = {"diary/a.md": "File.", "diary-tips.md": "Kept.", "s.jsonl": turn, "chat.json": chat, "rows.json": rows}

    report = memory.ingest(
        lay_out(tmp_path / "all", {n: c if isinstance(c, str) else json.dumps(c) for n, c in files.items()})
    )

    assert (texts(memory), report.skipped_because) == (["Kept."], {"left out by `importing.exclude`": 5})


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Mieszkam w Łodzi i pracuję w księgarni."),
        ("cp1253", "Μένω στην Αθήνα και πίνω καφέ."),
        ("cp1251", "Я живу в Москве."),
        ("cp1252", "Ich wohne in Köln – für 900 €."),
        ("gb18030", "我不吃香菜。"),
        ("big5", "我住在台北，喜歡喝烏龍茶。"),
    ],
)
def test_one_line_in_a_legacy_encoding_is_read_and_the_guess_is_reported(memory, tmp_path, encoding, text):
    (tmp_path / "a.csv").write_text("id,text\n" + "m1,Plain words\n" * 50 + f"m2,{text}\n", encoding)

    report = memory.ingest(tmp_path / "a.csv")

    assert texts(memory) == sorted(["Plain words", text])
    assert "guessed: a.csv as " in report.notes[0]


def test_a_named_encoding_is_not_guessed(memory, tmp_path):
    (tmp_path / "a.txt").write_text("Žižkov", "iso8859-2")

    assert not any("guessed" in note for note in memory.ingest(tmp_path / "a.txt", encoding="latin2").notes)
    assert texts(memory) == ["Žižkov"]
    for wrong in ("klingon", "base64"):
        with pytest.raises(BadInput, match="no encoding"):
            memory.ingest(tmp_path / "a.txt", encoding=wrong)
