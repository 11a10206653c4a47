"""What the stages share of a language."""

import pytest

from memory_pipeline.stages.passages import sentences
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.terms import terms
from memory_pipeline.text.verbs import irregular_forms
from memory_pipeline.text.words import join_words, normalise, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("c++, c# and node.js", "c++ , c# and node.js"),
        ("don’t pay 1,000 at 9:30", "don't pay 1,000 at 9:30"),
        ("PR#42 is a+b", "PR # 42 is a + b"),
        ("我用c++写的，真的", "我 用 c++ 写 的 , 真 的"),
        ("搬家了 现在住成都", "搬 家 了 , 现 在 住 成 都"),
    ],
)
def test_a_text_is_split_into_words(text, words):
    assert split_words(normalise(text)) == words.split()


def test_words_are_joined_without_spaces_in_chinese():
    assert join_words(split_words("用 visual studio 写")) == "用visual studio写"


def test_only_chinese_characters_are_han():
    assert [word for word in ("中", "\uf900", "a", "。", "あ", "한", "") if is_han(word)] == ["中", "\uf900"]


def test_search_terms_use_only_the_verbs_that_the_judges_were_trained_with():
    assert (irregular_forms()["bought"], irregular_forms()["overslept"]) == ("buy", "oversleep")
    assert terms("bought overslept children goes c++") == ["buy", "overslept", "child", "go", "c++"]


def test_search_ends_a_sentence_where_extraction_does():
    assert sentences("I saw Dr. Okafor. Was it Monday?") == [("I saw Dr. Okafor. ", False), ("Was it Monday?", True)]
