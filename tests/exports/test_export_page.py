"""The HTML export in a real browser."""

from datetime import date, timedelta
from itertools import islice, product

import pytest

from memory_pipeline.demo import CONVERSATION

pytestmark = pytest.mark.browser


@pytest.fixture
def visit(browser, memory, consolidate, tmp_path):
    """Export and open the page. It must raise no error, open no dialog and ask for nothing but itself."""
    path, surprises, pages = tmp_path / "memory.html", [], []

    def visit(sensitive=True, **options):
        consolidate(memory)
        memory.export("html", path, sensitive=sensitive)
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(120_000)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: surprises.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert surprises == []


@pytest.fixture
def demo(memory, clock):
    clock.now = clock.now.replace(2026, 4, 3)
    memory.ingest(CONVERSATION)


def statuses(page):
    return dict(page.eval_on_selector_all(".row", "rows => rows.map(row => [row.dataset.id, row.classList[1]])"))


def test_moving_the_slider_changes_a_fact(demo, visit):
    page = visit()
    old, new = (page.locator(".row", has_text=words) for words in ("don't eat cilantro", "started eating cilantro"))
    assert "superseded" in old.inner_text() and new.count() == 1

    track = page.get_by_label("As known on").bounding_box()
    page.mouse.click(track["x"] + track["width"] / 3, track["y"] + track["height"] / 2)

    assert page.input_value("#day").startswith("2026-02")
    assert old.inner_text() == "I don't eat cilantro." and new.count() == 0
    old.click()
    assert page.locator("#detail mark").inner_text() == "I don't eat cilantro."
    assert all(words in page.inner_text("#detail") for words in ("Any ideas for lunch?", "A lentil salad"))
    assert "started eating" not in page.inner_text("body")


def test_on_every_day_the_page_agrees_with_known_at(memory, visit, consolidate, clock, home_path):
    with (home_path / "config.toml").open("r+") as config:
        settings = config.read()
        config.seek(0)
        config.write(f'timezone = "Asia/Tokyo"\n{settings}')
    clock.now = clock.now.replace(2026, 2, 25)
    for text, time in [
        ("I live in Lyon.", "2026-01-01T20:00Z"),
        ("I live in Bern.", "2026-01-05T09:00Z"),
        ("I work at Acme.", "2026-01-07T09:00Z"),
        ("I live in Bern.", "2026-02-10T09:00Z"),
        ("I quit my job and joined Globex.", "2026-02-20T16:00Z"),
    ]:
        memory.remember(text, time=time)
    consolidate(memory)
    memory.retract(memory.facts(topic="employer")[-1].id, "It fell through.")
    clock.now += timedelta(days=3)
    page, seen = visit(), set()

    for number in range(int(page.get_attribute("#slider", "max")) + 1):
        page.locator("#slider").fill(str(number))
        day = date(2026, 1, 2) + timedelta(days=number)
        assert page.input_value("#day") == str(day)
        assert statuses(page) == {fact.id: fact.status for fact in memory.facts(history=True, known_at=day)}
        seen.update(statuses(page).values())
    assert seen == {"active", "disputed", "superseded", "retracted"}


def test_reflection_leads_to_its_evidence_and_waits_for_it(demo, memory, visit):
    page = visit()
    rows = [memory.patterns()[0], memory.loops()[-1], memory.associations()[0], memory.forecasts()[0]]
    texts = {message.id: message.text for message in memory.evidence()}

    while (more := page.locator("#reflection .more")).count():
        more.first.click()
    for row in rows:
        page.click(f'.note[data-id="{row.id}"]')
        assert all(words in page.inner_text("#detail") for words in (row.wording, *map(texts.get, row.evidence_ids)))
    page.locator("#slider").press("Home")
    assert page.locator(".note").count() == 0


def test_it_works_by_keyboard_on_a_narrow_dark_screen(demo, visit):
    page = visit(viewport={"width": 340, "height": 700}, color_scheme="dark")

    page.keyboard.press("/")
    page.keyboard.type("CILANTRO eat")
    assert page.inner_text("#summary").startswith("2 of ")
    page.focus("#slider")
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#detail blockquote") == "I don't eat cilantro."
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))") < 64
    page.keyboard.press("Escape")
    assert page.locator("#detail").is_hidden()
    assert "don't eat" in page.inner_text(":focus")


def test_hostile_words_are_shown_and_not_run(memory, visit):
    markup = "</script><script>alert(1)</script><img src=x onerror=alert(2)> ]]> $data <!--"
    memory.ingest([{"text": f"I like {markup}", "speaker": markup, "project": markup, "origin": "confirmed"}])
    page = visit()

    page.locator(".row").first.click()

    assert markup in page.inner_text("#detail mark") and markup in page.inner_text("#detail .who")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_an_empty_memory_says_so(visit):
    assert "no facts" in visit().inner_text("#facts")


def test_ten_thousand_facts_are_all_found_but_few_are_drawn(memory, visit):
    names = ["".join(parts) for parts in islice(product(*[["ba", "ke", "lo", "mi", "nu", "ro", "ti"]] * 5), 10_000)]
    days = (date(2026, 1, 1) + timedelta(days=number // 20) for number in range(len(names)))
    memory.ingest({"text": f"I like {name}.", "time": str(day)} for name, day in zip(names, days, strict=True))
    page = visit()

    assert page.inner_text("#summary") == "10,000 facts"
    drawn = page.locator(".row").count()
    page.locator("#facts .more").first.click()
    assert drawn < page.locator(".row").count() <= 500
    page.fill("#search", names[17])
    assert page.locator(".row .quote").all_inner_texts() == [f"I like {names[17]}."]


def quotes(page):
    return sorted(page.locator(".row .quote").all_inner_texts())


def test_search_and_filters_go_by_what_a_row_shows(memory, visit):
    mine = ["I don't eat crème brûlée.", "I studied history at the university.", "I have a cat.", "我住在杭州。"]
    memory.ingest({"text": text, "origin": "confirmed", "project": "catalogue"} for text in mine)
    memory.ingest([{"text": "I live in Łódź.", "speaker": "Ana", "origin": "confirmed"}])
    page = visit()

    for typed, found in [
        ("cat", ["I have a cat."]),
        ("story", []),
        ("I don’t", mine[:1]),
        ("dont CREME brul", mine[:1]),
        ("杭州", mine[3:]),
        ("州杭", []),
        ("lodz ana", ["I live in Łódź."]),
    ]:
        page.fill("#search", typed)
        assert sorted(set(quotes(page))) == found, typed
    page.fill("#search", "")
    page.get_by_label("Person").select_option("Ana")
    assert quotes(page) == ["I live in Łódź."]
    page.get_by_label("Person").select_option("")
    page.get_by_label("Topic").select_option("residence")
    assert quotes(page) == sorted(fact.quote for fact in memory.facts(topic="residence")) != []


def test_the_panel_opens_the_whole_message_links_both_ways_and_counts_messages(memory, visit):
    filler = "Could you look at the build? " * 30
    memory.remember(f"{filler}I live in Lyon. I have diabetes. {filler}Is that all?", time="2026-01-01T09:00Z")
    for hour in "09", "15":
        memory.remember("I moved to Bern.", time=f"2026-04-01T{hour}:00Z")
    page = visit(sensitive=False)

    page.locator(".row", has_text="Bern").click()
    assert "Said in 2 messages, on 2026-04-01" in page.inner_text("#detail")
    page.locator("dt:text-is('Replaces') + dd button").click()
    assert "Said once" in page.inner_text("#detail") and "Is that all?" not in page.inner_text("#detail")
    page.get_by_role("button", name="Show the whole message").click()
    assert "Is that all?" in page.inner_text("#detail") and page.inner_text("#detail mark") == "I live in Lyon."
    assert "diabetes" not in page.content()
    page.locator("dt:text-is('Superseded by') + dd button").click()
    assert page.inner_text("#detail blockquote") == "I moved to Bern."


def test_a_dispute_that_nobody_settled_is_found_long_after(memory, visit):
    for text, day in ("I live in Lyon.", "01"), ("I live in Bern.", "05"), ("I have a cat.", "06"):
        memory.remember(text, time=f"2026-01-{day}T09:00Z")
    page = visit()

    page.get_by_label("Status").select_option("disputed")

    assert quotes(page) == ["I live in Bern.", "I live in Lyon."]


@pytest.mark.parametrize("width", [1280, 375])
def test_the_address_keeps_the_view_and_back_closes_the_panel(demo, visit, width):
    page = visit(viewport={"width": width, "height": 700})
    page.fill("#search", "cilantro")
    page.get_by_label("Date").fill("2026-02-01")
    page.locator(".row").click()

    page.reload()

    assert (page.input_value("#search"), page.input_value("#day")) == ("cilantro", "2026-02-01")
    assert quotes(page) == [page.inner_text("#detail blockquote")] == ["I don't eat cilantro."]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.go_back()
    page.wait_for_selector("#detail blockquote", state="detached")
    assert page.inner_text(":focus") == "I don't eat cilantro." and "open=" not in page.url

    page.goto(page.url.partition("#")[0] + '#day=soon&topic=_"]&open="]&status=x')
    page.wait_for_selector("text=No fact matches.")
