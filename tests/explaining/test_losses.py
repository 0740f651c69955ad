"""A loss is laid at the stage that caused it, and a change that decoding undoes is none."""

import pytest
from support import small

import piecework
from piecework.spec import Spec
from piecework.spec.decoders import Fuse
from piecework.spec.models import MergeBpe

BERT, T5, MISTRAL = "bert-base-uncased/tokenizer.json", "t5-small/spiece.model", "mistral-v1/tokenizer.model"


def losses(tokenizer, text, **options):
    found = tokenizer.explain(text, **options).losses
    return [(loss.stage, loss.change.before, loss.change.after, loss.change.start) for loss in found]


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        (BERT, "plain words, kept.", []),
        (BERT, "the US is big", [("normalize", "US", "us", 4)]),
        (BERT, "a  b c", [("split", "  ", "", 1)]),
        (BERT, "a 🫠 b", [("model", "🫠", "[UNK]", 2)]),
        (BERT, "a b-c", [("decode", "", " ", 3), ("decode", "", " ", 4)]),
        (BERT, "x 語 y", []),
        (T5, "one ﬁne day", [("normalize", "ﬁ", "fi", 4)]),
        (T5, "a b\nc", [("normalize", "\n", "▁", 3)]),
        (T5, "a b ", [("normalize", " ", "", 3)]),
        (MISTRAL, "  a  🫠\n", []),
        (MISTRAL, "a b▁c", [("decode", "▁", " ", 3)]),
    ],
)
def test_real_tokenizers(real, file, text, expected):
    assert losses(real(file), text) == expected


def test_framing_is_no_loss(real):
    assert real(BERT).explain("hello", add_special=True).lossless


def test_a_surrogate_is_lost_on_the_way_in():
    assert losses(piecework.load("bytes"), "a\ud800b") == [("input", "\ud800", "\ufffd", 1)]


def test_an_added_token_swallows_whitespace():
    found = losses(piecework.load("byt5"), "a </s>b", parse_special=True)
    assert found == [("added tokens", " </s>", "</s>", 1)]


def test_bpe_drops_what_it_lacks():
    tokenizer = small.of_spec(Spec(MergeBpe({"a": 0, "aa": 1}, (("a", "a"),)), decoders=(Fuse(),)))
    assert losses(tokenizer, "axa") == [("model", "x", "", 1)]
