"""The page at the server's `/`, in a real browser."""

import pytest
from served import served


@pytest.fixture
def server(tmp_path):
    with served(tmp_path / "home") as running:
        for text, day in [
            ("I live in Lyon.", "01"),
            ("I live in Bern.", "05"),
            ("I work at Acme.", "06"),
            ("I have a cat.", "07"),
            ("I have diabetes.", "08"),
        ]:
            running.memory.remember(text, space="kim", time=f"{running.memory._home.now().year - 1}-01-{day}T09:00Z")
        running.run()
        yield running


@pytest.fixture
def enter(browser, server):
    """It must raise no error, and ask for nothing from elsewhere."""
    surprises, pages = [], []

    def enter(token, width=1280):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or surprises.append(request.url))
        page.goto(server.url)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        return page

    yield enter
    for page in pages:
        page.close()
    assert surprises == []


def test_the_shell_holds_nothing_and_the_data_is_sent_only_when_it_has_changed(server):
    http = server.http("kim", "read")
    first = http.get("timeline").json()

    assert "Lyon" not in http.get(server.url, headers={"Authorization": ""}).text
    assert http.get("timeline", headers={"Authorization": ""}).status_code == 401
    assert "Lyon" in str(first) and "diabetes" not in str(first)
    assert "diabetes" in http.get("timeline", params={"sensitive": True, "unless": first["version"]}).text
    assert http.get("timeline", params={"unless": first["version"]}).json()["page"] is None
    server.memory.retract(server.memory.facts(space="kim")[0].id, "Wrong.", space="kim")
    assert "Wrong." in http.get("timeline", params={"unless": first["version"]}).text


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 375])
def test_the_owner_confirms_corrects_retracts_and_forgets(server, enter, width):
    page = enter(server.token("kim", "owner"), width)

    def act(words, verb, typed=None):
        page.locator(".row", has_text=words).click()
        page.locator("#detail").get_by_role("button", name=verb).click()
        if typed:
            page.locator("dialog textarea").fill(typed)
        if verb != "Confirm":
            page.locator("dialog").get_by_role("button", name=verb).click()
            page.wait_for_selector("dialog", state="hidden")

    def fact(words):
        return next(fact for fact in server.memory.facts(history=True, space="kim") if words in fact.quote)

    act("Bern", "Confirm")
    page.wait_for_selector("#detail .tag:text-is('confirmed')")
    assert fact("Bern").verified
    page.keyboard.press("Escape")

    act("Acme", "Correct", "I work at <b>Globex</b>.")
    assert page.inner_text("#detail blockquote") == "I work at <b>Globex</b>." and fact("Acme").status != "active"
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.keyboard.press("Escape")

    act("Globex", "Retract", "It fell through.")
    assert fact("Globex").retraction_reason == "It fell through." and "fell through" in page.inner_text("#detail")
    page.keyboard.press("Escape")

    act("a cat", "Forget")
    assert "a cat" not in page.inner_text("body") + str(list(server.memory.evidence(space="kim")))


@pytest.mark.browser
def test_it_follows_new_messages_and_settles_what_waits_for_review(server, enter):
    page = enter(server.token(None, "owner"))
    page.wait_for_selector(".row")

    for text in "My name is Kim.", "My name is Robin.":
        server.memory.remember(text, space="kim")
    server.run()
    (waiting,) = (item for item in server.memory.review(space="kim") if "Robin" in item.quote)
    page.locator(".matter", has_text="Robin").locator(".action").first.click()

    page.wait_for_selector(".matter:has-text('Robin')", state="detached")
    assert waiting not in server.memory.review(space="kim")
    page.get_by_label("Show sensitive facts").check()
    page.wait_for_selector(".row:has-text('diabetes')")


@pytest.mark.browser
def test_a_wrong_token_is_told_and_a_readers_page_has_no_actions(server, enter):
    page = enter("nonsense é")
    page.wait_for_selector("text=unknown or revoked")

    page.get_by_label("Token").fill(token := server.token("kim", "read"))
    page.keyboard.press("Enter")
    page.locator(".row").first.click()
    page.reload()
    page.wait_for_selector("#detail blockquote")
    assert page.locator(".action:visible, .danger").count() == 0 and token not in page.url

    page.get_by_role("button", name="Sign out").click()
    page.wait_for_selector("#entrance")
    assert "Lyon" not in page.content()
