"""`demo`."""

import pytest


@pytest.mark.slow
def test_the_demo_tells_its_story_on_one_screen(cli):
    shown = cli("demo").stdout
    story = " ".join(shown.split())

    assert len(shown.splitlines()) <= 35
    assert story.count(" passed") == 3
    assert story.index("I've started eating cilantro") < story.index("[superseded]")
    for words in (
        '"finally got everything off jenkins',
        "→ backs 0 facts",
        "→ If the review ends early",
        "→ measurement without setting",
        "on a Friday went wrong (3 of 3; other days 0 of 6)",
        "may be related: “The coupon cache design",
        "Loop: “I'm waiting",
        "3 of 4 comparable plans slipped",
        "on time “I need to write the shipping guide",
    ):
        assert words in story
