"""What `forget` would leave behind, and what happens when its purge can't finish."""

import errno
import shutil

import pytest

from memory_pipeline import Memory


def fill_the_disk(home, patch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "full")

    real = shutil.copyfile
    patch.setattr(shutil, "copyfile", lambda *paths: (refuse if home in paths[1].parents else real)(*paths))


def misspell_a_setting(home, _):
    (home / "topics.toml").write_text('[bees]\nword = ["hive"]\n')


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "cause"), [(fill_the_disk, "disk is full"), (misspell_a_setting, "topics.toml")])
def test_a_purge_that_cannot_finish_hides_the_words_and_blocks_nothing(
    memory, consolidate, cli, tmp_path, monkeypatch, fault, cause
):
    memory.remember("I love jazz.", time="2026-03-01")
    said = memory.remember("I live in Quokkaville.", time="2026-03-02")
    consolidate(memory)

    with monkeypatch.context() as patch:
        fault(memory.home, patch)
        assert not memory.forget(said).purged

        with Memory(memory.home) as again:
            assert [fact.quote for fact in again.facts()] == ["I love jazz."]
            assert (again.recall("Quokkaville").hits, len(again.recall("jazz").hits)) == ([], 1)
            again.remember("I play chess.", time="2026-03-03")
            assert (again.status().waiting.purge, again.status().waiting.messages) == (True, 1)
            again.backup(tmp_path / "copy")
        assert b"Quokkaville" not in (tmp_path / "copy" / "log.sqlite").read_bytes()
        checked = cli("status", "--check")
        assert checked.exit_code == 1 and "not yet purged" in checked.output and cause in checked.output

    (memory.home / "topics.toml").unlink(missing_ok=True)
    assert "not yet purged" not in cli("status").output
    assert not memory.status().waiting.purge


def talk(memory, *turns):
    rows = [
        {"id": f"m{n}", "conversation": chat, "role": role, "text": text, "time": f"2026-03-{day:02}T09:{n:02}Z"}
        for n, (day, chat, role, text) in enumerate(turns)
    ]
    memory.ingest(rows)


@pytest.fixture
def echoed(memory):
    talk(
        memory,
        (1, "a", "assistant", "The concert is live tonight."),
        (2, "b", "user", "I live in Zanzibarton."),
        (2, "b", "assistant", "Noted: you live in Zanzibarton."),
        (2, "b", "user", "What is a good soup?"),
        (2, "b", "assistant", "Try leek soup."),
        (9, "c", "assistant", "It will rain in Zanzibarton today."),
        (9, "c", "tool", "The site is live."),
    )
    return memory


def test_echoes_are_listed_and_go_only_when_asked_for(echoed):
    plan = echoed.forget("m1", dry_run=True)
    assert (plan.evidence_ids, [echo.evidence_id for echo in plan.echoes]) == (["m1"], ["m2", "m5"])

    assert echoed.forget("m1", echoes=True).evidence_ids == ["m1", "m2", "m5"]
    assert echoed.recall("Zanzibarton").hits == []


@pytest.mark.parametrize(
    ("said", "reply", "is_echo"),
    [
        ("我住在杭州西湖区。", "好的，记住了：你住在西湖区。", True),
        ("我住在杭州西湖区。", "好的，还有别的事吗？", False),
        ("my blood test showed low ferritin again", "Low iron stores can be treated. Was ferritin under 15?", True),
        ("my blood test showed low ferritin again", "I am sorry to hear that.", False),
    ],
)
def test_a_reply_is_an_echo_if_it_repeats_the_words(memory, said, reply, is_echo):
    talk(memory, (1, "a", "user", said), (1, "a", "assistant", reply))

    assert bool(memory.forget("m0", dry_run=True).echoes) is is_echo


@pytest.mark.parametrize(("flags", "answers", "left"), [([], "y\ny\n", 4), ([], "y\n", 6), (["--yes"], "", 6)])
def test_the_command_shows_the_echoes_and_offers_to_take_them(echoed, cli, flags, answers, left):
    result = cli("forget", "m1", *flags, input=answers)

    assert "m2  assistant: Noted: you live in Zanzibarton." in result.output
    assert len(list(echoed.evidence())) == left
