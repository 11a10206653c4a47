"""No export shows a fact in doubt without the later one and its date. The judge's answers are given here."""

import pytest

from memory_pipeline.judges import Judges, PairJudgement

COLD = "Lesson learned: the importer fails when the cache is cold."
WARM = "Lesson learned: the importer no longer needs a warm cache."
GUITAR, ILL = "I play the guitar.", "I play the piano and I have diabetes."


@pytest.fixture
def doubts(memory, consolidate, monkeypatch):
    def pairs(_, asked):
        scores = (0.8 * ((old.text, new.text) in [(COLD, WARM), (GUITAR, ILL)]) for old, new in asked)
        return [PairJudgement(same=0.0, replaces=score, both_hold=1 - score) for score in scores]

    monkeypatch.setattr(Judges, "pairs", pairs)
    memory.ingest({"text": COLD, "time": f"2026-01-0{day}T09:00Z"} for day in (1, 2, 3))
    memory.remember(GUITAR, time="2026-02-01T09:00Z")
    memory.ingest({"text": text, "time": f"2026-04-{day}T09:00Z"} for text, day in ((WARM, 15), (ILL, 20)))
    consolidate(memory)
    assert {fact.quote for fact in memory.facts() if fact.maybe_superseded_by} == {COLD, GUITAR}


def test_notes_and_skills_name_the_later_fact_unless_it_is_sensitive(doubts, memory, tmp_path):
    def lines(format):
        memory.export(format, tmp_path / format)
        return [line for file in (tmp_path / format).rglob("*.md") for line in file.read_text().splitlines()]

    notes = lines("markdown")
    (listed,) = (line for line in notes if line.startswith(f"- [{COLD}"))
    (hidden,) = (line for line in notes if line.startswith(f"- [{GUITAR}"))
    (description,) = (line for line in lines("skills") if line.startswith("description:"))

    assert all(WARM in line and "2026-04-15" in line for line in (listed, description))
    assert "2026-04-20" in hidden and "left out" in hidden and "diabetes" not in "".join(notes)


@pytest.mark.browser
def test_the_page_shows_the_later_fact_from_its_day_on_and_links_both(doubts, memory, browser, tmp_path):
    memory.export("html", path := tmp_path / "memory.html")
    with browser.new_page(offline=True) as page:
        page.set_default_timeout(120_000)
        page.goto(f"{path.as_uri()}#status=disputed")
        earlier = page.locator(".row", has_text=COLD)

        assert f"2026-04-15 came “{WARM}”" in earlier.inner_text() and "diabetes" not in page.content()
        earlier.click()
        page.locator("#detail dd button").click()
        assert page.inner_text("dt:text-is('May replace') + dd") == COLD
        page.get_by_label("Status").select_option("")
        page.get_by_label("Date").fill("2026-04-14")
        assert WARM not in page.inner_text("body")
