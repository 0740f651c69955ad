"""While `parse_special` is off, no model yields a special ID other than its unknown."""

import pytest

from piecework.spec import AddedToken, Spec
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordLevel, WordPiece
from piecework.stages.segment import plain_model, producible, segmenter

VOCAB = {"?": 0, "a": 1, "b": 2, "ab": 3, "<0x63>": 4}
SCORES = (-1.0,) * len(VOCAB)
FALLING_BACK = [
    MergeBpe(VOCAB, (("a", "b"),), unknown=0, byte_fallback=True),
    ScoreBpe(VOCAB, SCORES, 0, byte_fallback=True, hidden=(4,)),
    Unigram(VOCAB, SCORES, 0, -11, byte_fallback=True, hidden=(4,)),
]
WITH_UNKNOWN = [*FALLING_BACK, WordPiece(VOCAB, 0, prefix=""), WordLevel(VOCAB, 0)]


def named(model):
    return type(model).__name__


def with_special(model, *tokens):
    return Spec(model, added=tuple(AddedToken(token, VOCAB.get(token, 9)) for token in tokens))


def ids(model, word):
    return [part.id for part in segmenter(model)(word)]


@pytest.mark.parametrize("model", [*WITH_UNKNOWN, RankBpe(VOCAB)], ids=named)
def test_text_cannot_spell_a_special_token(model):
    assert ids(model, "ab") == [3]
    assert ids(plain_model(with_special(model, "ab")), "ab") == (
        [0] if isinstance(model, WordLevel) else [1, 2]
    )


@pytest.mark.parametrize("model", FALLING_BACK, ids=named)
def test_byte_fallback_cannot_reach_a_special_token(model):
    assert ids(model, "c") == [4]
    assert ids(plain_model(with_special(model, "<0x63>")), "c") == [0]


@pytest.mark.parametrize("model", WITH_UNKNOWN, ids=named)
def test_the_unknown_and_tokens_outside_the_model_change_nothing(model):
    assert plain_model(with_special(model, "?", "<s>")) is model


@pytest.mark.parametrize("model", [MergeBpe(VOCAB), Unigram(VOCAB, SCORES, hidden=(3,))], ids=named)
def test_a_special_token_that_is_out_of_reach_changes_nothing(model):
    assert plain_model(with_special(model, "ab")) is model


def test_what_a_bpe_with_prefix_and_suffix_can_produce():
    made = ["a", "##b", "##c</w>", "a</w>", "ab"]
    vocab = {token: id for id, token in enumerate([*made, "ba", "##ab", "<0x63>"])}
    model = MergeBpe(vocab, (("a", "##b"),), prefix="##", suffix="</w>")
    assert producible(model, {*vocab, "z"}) == set(made)
