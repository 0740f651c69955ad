import pytest
from support.data import vocab_file

import piecework
from piecework.analysis.vocabulary import search_vocabulary


@pytest.fixture(scope="module")
def search():
    gpt2 = piecework.load(vocab_file("gpt2/tokenizer.json"))
    return lambda *query, **options: [entry.token for entry in search_vocabulary(gpt2, *query, **options)]


def test_whole_matches_come_first(search):
    assert search("token") == ["Ġtoken", "token", "Ġtokens"]


def test_text_is_searched_and_a_spelling_must_be_exact(search):
    assert search("café") == ["ĠcafÃ©"]
    assert search("Ġtoken") == ["Ġtoken"]


def test_case_and_regex(search):
    assert "ĠToken" in search("token", ignore_case=True)
    assert search("^ tokens?$") == []
    assert search("^ tokens?$", is_regex=True) == ["Ġtoken", "Ġtokens"]


def test_filters_combine(search):
    assert search(kind="special") == ["<|endoftext|>"]
    assert search("w", ids=[995, 15496]) == ["Ġworld"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"is_regex": True}, "not a valid regex"), ({"ids": [50257]}, "ID 50257"), ({"ids": [-1]}, "ID -1")],
)
def test_bad_searches_are_refused(search, options, message):
    with pytest.raises(piecework.PieceworkError, match=message):
        search("(", **options)
