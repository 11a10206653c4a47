"""The clause splitter that extraction, topics and reflection share."""

import pytest

from memory_pipeline.text.clauses import MARKS, Joint, Splitter, split_clauses


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("It cost 1,000 at 9:30, so - no", ["It cost 1,000 at 9:30", "so", "no"]),
        ("note: push --force to http://host (see .env).", ["note", "push --force to http://host", "see .env"]),
        ("搬家了 住成都，用 uv 装", ["搬家了", "住成都", "用 uv 装"]),
        (" , ", []),
    ],
)
def test_a_text_is_cut_at_its_marks(text, clauses):
    assert [text[clause.start : clause.end] for clause in split_clauses(text, at=MARKS)] == clauses


def test_a_clause_comes_with_what_joins_it_and_a_set_phrase_stays_whole():
    words = ["on", "and", "off", "but", "better"]
    splitter = Splitter([Joint.AND, Joint.CONJUNCTION], str.split, whole=[words[:3]])

    assert splitter.split(words) == [(None, 0, 0, 3), (Joint.CONJUNCTION, 3, 4, 5)]
