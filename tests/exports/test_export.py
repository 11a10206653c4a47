"""The exports for reading: what they hold, what they leave out, and whose files they touch."""

import gzip
import json
import random
import re
import shutil

import pytest
import yaml
from markdown_it import MarkdownIt

from memory_pipeline import BadInput, Memory
from memory_pipeline.exports.escaping import inline

FOR_READING = ("markdown", "html", "skills")
LESSON = "Lesson learned: the importer fails when the cache is cold."
HOSTILE = "<script>alert(1)</script> [[x]] [y](../../z.md) ![i](a.png) !`id` %%#tag%% <!-- \x1b[2J\u202e *a* &lt;"


def said(text, day, **fields):
    return {"text": text, "time": f"2026-{day}T09:00Z", **fields}


@pytest.fixture
def learn(memory, consolidate):
    def learn(*rows):
        assert memory.ingest(rows).added == len(rows)
        consolidate(memory)

    return learn


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def files_in(path):
    paths = [each for each in sorted(path.rglob("*")) if each.is_file()] if path.is_dir() else [path]
    return {each: each.read_text("utf-8") for each in paths}


def text_of(path):
    return "\n".join(files_in(path).values())


def exported(memory, format, folder, **flags):
    return memory.export(format, folder / format, **flags), text_of(folder / format)


def tokens_of(text):
    body = text.split("\n---\n", 1)[1]
    return [token for block in MarkdownIt().parse(body) for token in (block, *(block.children or ()))]


def links_in(folder):
    return {
        path: [(path.parent / t.attrs["href"]).resolve() for t in tokens_of(text) if t.type == "link_open"]
        for path, text in files_in(folder).items()
    }


def test_notes_link_from_the_index_to_every_entry_and_never_between_projects(memory, learn, out):
    learn(
        said("I live in Lyon.", "01-05", project="shop"),
        said("I moved to Oslo.", "03-05"),
        said("We chose SQS over Kafka because nobody wants to run a cluster.", "02-02", project="shop"),
        said("Always use pnpm in this repo.", "02-03", project="Shop"),
        said("Always use yarn in this repo.", "02-04", project="../con"),
    )
    memory.confirm(memory.facts(topic="residence")[0].id, pin=True)

    written = memory.export("markdown", out)

    links = links_in(out)
    assert written.files == len(links) == len({str(path).lower() for path in links}) == written.facts + 5
    assert {target for targets in links.values() for target in targets} == links.keys() - {out / "index.md"}
    for card in (out / "projects").iterdir():
        assert {target for entry in links[card] for target in links[entry]} == {card}
    assert "## Profile\n\n- [I moved to Oslo.]" in (out / "index.md").read_text()
    assert "## No longer holds\n\n- [I live in Lyon.]" in (out / "people" / "user.md").read_text()
    assert "## Decisions\n\n- [We chose SQS" in (out / "projects" / "shop.md").read_text()


def test_a_second_export_removes_only_its_own_outdated_files(memory, learn, out):
    learn(said("I live in Lyon.", "01-05", id="a"), said("I have a cat.", "01-06", id="b"), said(LESSON, "01-07"))
    memory.export("markdown", out)
    home, cat = (next(out.glob(f"entries/{topic}-*")) for topic in ("residence", "pets"))
    (lesson,) = set(out.glob("entries/*")) - {home, cat}
    copy, own = shutil.copy(home, out / "entries" / "copy.md"), out / "entries" / "mine.md"
    own.write_text("My own note.")
    cat.write_text(cat.read_text() + "\nHer name is Mo.\n")
    memory.forget(["a", "b"])
    memory.retract(memory.facts()[0].id, "It was the disk.")

    written = memory.export("markdown", out)

    assert {out / name for name in written.removed} == {home, lesson, out / "people" / "user.md"}
    assert [out / name for name in written.kept] == [cat]
    assert set(files_in(out)) == {out / "index.md", copy, own, cat}
    assert "Her name is Mo." in cat.read_text()


def test_an_export_never_overwrites_what_it_did_not_write(memory, learn, out, home_path):
    learn(said("I live in Lyon.", "01-05"))
    out.mkdir()
    (out / "index.md").write_text("Mine.")
    (out.parent / "linked").mkdir()
    (out.parent / "linked" / "entries").symlink_to(out)
    memory.export("markdown", out.parent / "ana", space="ana")

    for format, path, reason in [
        ("markdown", out, "in the way"),
        ("markdown", out.parent / "linked", "in the way"),
        ("markdown", out.parent / "ana", "in the way"),
        ("skills", out / "index.md", "is a file"),
        ("html", out / "index.md", "no earlier export"),
        ("jsonl", out / "index.md", "no earlier export"),
        ("jsonl", out / "index.md" / "log.jsonl", "can't be written"),
        ("html", home_path / "inbox" / "page.html", "inside the home"),
        ("html", "", "Name a file or a folder"),
        ("pdf", out, "markdown, jsonl, html, skills"),
    ]:
        with pytest.raises(BadInput, match=reason):
            memory.export(format, path)
    assert files_in(out) == {out / "index.md": "Mine."}


def test_a_lesson_becomes_a_skill_once_confirmed_or_stated_on_three_days(memory, learn, out):
    twice, chinese = "Turns out the linter hangs when the lock file is missing.", "教训：测试失败是因为时区没设置。"
    learn(
        *(said(LESSON, day, project="shop") for day in ("01-05", "01-09", "02-01")),
        *(said(twice, day, id=str(n)) for n, day in enumerate(("01-05", "01-05", "01-06"))),
        *(said("I live in Lyon.", day) for day in ("01-05", "01-09", "02-01")),
        said(chinese, "03-01"),
    )
    confirmed = next(fact for fact in memory.facts() if fact.quote == chinese)
    memory.confirm(confirmed.id)

    assert memory.export("skills", out).files == 2

    for (path, text), quote, times in zip(files_in(out).items(), (chinese, LESSON), (1, 3), strict=True):
        properties = yaml.safe_load(text.split("---")[1])
        assert (path.name, properties["name"]) == ("SKILL.md", path.parent.name)
        assert re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*", properties["name"])
        assert properties.keys() == {"name", "description", "metadata"}
        assert all(isinstance(value, str) for value in properties["metadata"].values())
        assert quote in properties["description"]
        assert text.count(f"> {quote}") == times
    memory.retract(confirmed.id, "It was the locale.")
    memory.export("skills", out)
    assert [path.name.split("-")[0] for path in out.iterdir()] == ["shop"]


def test_hostile_words_stay_text(memory, learn, out, cli):
    names = {"project": "../<b>]]\x1b[0m---", "speaker": "<i>[[me]]", "id": "../../[[id]]"}
    # Adopted words are one claim, however much they look like code.
    learn(said(f"Lesson learned: the build fails when a name is {HOSTILE}.", "01-05", origin="confirmed", **names))
    (fact,) = [fact for fact in memory.facts() if "<script>" in fact.quote]
    memory.confirm(fact.id)
    shown = fact.quote.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")

    for format in (*FOR_READING, "jsonl"):
        written, text = exported(memory, format, out)
        assert written.facts or written.messages
        assert not re.search("[\x1b\u202e]", text)
        assert format == "jsonl" or "<script>alert" not in text
    for format in ("markdown", "skills"):
        assert not re.search(r"\[\[|\]\]|!`", text_of(out / format))
        tokens = [token for text in files_in(out / format).values() for token in tokens_of(text)]
        markup = {t.content.strip() for t in tokens if t.type.startswith(("html", "image", "code", "em_", "fence"))}
        assert markup <= {'<memory-pipeline kind="skill">', "</memory-pipeline>"}
        assert shown in [token.content for token in tokens]
    assert not re.search(r"%%|(?<!\\)#tag", text_of(out / "markdown"))
    assert all(target.is_file() for targets in links_in(out / "markdown").values() for target in targets)
    assert {path.name for path in out.parent.iterdir()} <= {"out", "home", "keys"}
    assert "\x1b" not in cli("export", "html", out / "\x1b[2J.html").output


def test_no_export_holds_a_private_message_or_another_spaces(memory, learn, out):
    learn(said("I live in Lyon.", "01-05"), said("I live in Wombatville.", "01-05", space="ben"))
    (home,) = memory.facts()
    memory.remember("I chose the Quokka flat.", id="quokka", conversation="quokka", private=True, assumes=[home.id])

    for format in (*FOR_READING, "jsonl"):
        written, text = exported(memory, format, out, sensitive=True)
        assert written.private_omitted == 1
        assert not re.search("quokka|wombat", text, re.IGNORECASE)
        assert not any(path.stat().st_mode & 0o077 for path in (out / format, *files_in(out / format)))


def test_sensitive_words_stay_out_wherever_they_recur_unless_pinned_or_asked_for(memory, learn, out):
    learn(
        said("I live in Lyon.", "01-05"),
        said("I moved to Oslo for my chemotherapy.", "03-05"),
        said("I have a cat. I'm allergic to tamarind. Is my rash a symptom? Any ideas?", "03-06", conversation="c"),
        said("Poor you, avoid sambar then.", "03-06", conversation="c", role="assistant"),
        said("I play the cello. Who sells tamarind here?", "03-07"),
        said("I will book my biopsy by April 10.", "03-08"),
        said("I suggest we pay off the mortgage first. Shall I do that?", "03-09", conversation="d", role="assistant"),
        said("OK, do that.", "03-09", conversation="d"),
        *(said("Lesson learned: my insulin pump fails when it is cold.", f"03-1{day}") for day in range(3)),
    )
    secrets = ["chemotherapy", "tamarind", "biopsy", "mortgage", "insulin"]
    hidden = [fact for fact in memory.facts(history=True) if fact.sensitive]

    for format in FOR_READING:
        written, text = exported(memory, format, out, known_at="2026-03-20")
        assert not re.search("|".join([*secrets, "rash", "sambar"]), text)
        assert written.sensitive_omitted >= (1 if format == "skills" else len(hidden))
        assert format == "skills" or all(word in text for word in ("Lyon", "cat.", "cello"))
        assert format != "html" or "[left out] Any ideas?" in text

        written, text = exported(memory, format, out, sensitive=True)
        assert written.sensitive_omitted == 0
        assert all(word in text for word in (["insulin"] if format == "skills" else secrets))

    memory.confirm(next(fact.id for fact in hidden if "insulin" in fact.quote), pin=True)
    for format in FOR_READING:
        _, text = exported(memory, format, out)
        assert [word for word in secrets if word in text] == ["insulin"]


def test_an_export_obeys_project_and_known_at(memory, learn, out):
    learn(
        said("I live in Lyon. Look at the zebra branch.", "01-05", project="blog"),
        said("Always use yarn in this repo.", "01-06", project="blog"),
        said("Always use pnpm in this repo.", "01-07", project="shop"),
        said("I moved to Oslo.", "03-05"),
    )
    for format in ("markdown", "html", "jsonl"):
        _, text = exported(memory, format, out, project="shop", known_at="2026-02-01")
        assert "pnpm" in text
        assert format == "jsonl" or "Lyon" in text
        assert not re.search("yarn|zebra|Oslo|2026-03", text)


def test_an_export_for_reading_is_no_evidence_when_imported(memory, learn, out, tmp_path):
    learn(*(said(LESSON, f"01-0{day}") for day in (1, 2, 3)))
    files = sum(memory.export(format, out / format).files for format in FOR_READING)
    (skill,) = files_in(out / "skills").values()

    with Memory(tmp_path / "other") as other:
        for format in (None, "markdown", "text"):
            report = other.ingest(out, format=format)
            assert (report.added, report.skipped_because) == (0, {"memory-pipeline's own output": files})
        assert other.ingest([{"text": text} for text in (*files_in(out).values(), skill.split("---")[2])]).added == 0


def test_the_page_shows_reflection_and_enters_its_forecasts_in_the_ledger(memory, learn, out, clock):
    clock.now = clock.now.replace(2026, 4, 3)
    learn(
        said("I will finish the refund flow by April 10.", "04-02"), said("I will book my biopsy by April 9.", "04-01")
    )

    written, text = exported(memory, "html", out)

    assert written.sensitive_omitted == 3  # a fact, its loop and its forecast
    (entry,) = memory.ledger().entries
    assert entry.seen and "refund" in entry.text and entry.id in text


def test_the_command_says_what_it_wrote_and_left_out(memory, learn, cli, out):
    learn(said("I live in Lyon.", "01-05"), said("I'm allergic to peanuts.", "01-06"))
    memory.remember("I have a cat.", time="2026-01-07")
    later = ("--known-at", "2027-01-01")

    assert cli("export", "markdown", out, *later).stdout.splitlines() == [
        f"Exported 1 fact to {out}",
        "Left out as sensitive: 1. --sensitive includes them.",
        "Messages that no run has read yet: 1. `memory-pipeline run` draws facts from them.",
    ]
    page = json.loads(cli("export", "html", out, "--sensitive", "--json", *later).stdout)
    assert (page["path"], page["facts"]) == (str(out / "memory.html"), 2)
    assert [cli("export", "jsonl", out / "log.jsonl.gz").exit_code for _ in range(2)] == [0, 0]
    assert gzip.decompress((out / "log.jsonl.gz").read_bytes()).startswith(b'{"memory_pipeline_export": 1}\n')
    assert (cli("export", "pdf", out).exit_code, cli("export", "html", out / "index.md").exit_code) == (2, 1)


def test_escaped_markdown_renders_as_the_text_itself():
    pieces = [*"\\`*_[]()#^$~|%=:/.<>&;!-+1a中 ", "&lt;", "http://a.b", "1.", "---", "<a>"]
    chance, parser = random.Random(1), MarkdownIt().enable(["table", "strikethrough"])
    for _ in range(500):
        text = " ".join("".join(chance.choices(pieces, k=chance.randint(1, 8))).split()) or "a"
        _, paragraph, _ = parser.parse(inline(text))
        assert [(token.type, token.content) for token in paragraph.children] == [("text", text)]
