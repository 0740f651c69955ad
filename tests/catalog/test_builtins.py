import pytest
from hypothesis import given
from hypothesis import strategies as st

import piecework
from piecework import catalog
from piecework.errors import InputError

MARKERS = ["<pad>", "</s>", "<unk>", "<extra_id_0>", "<extra_id_12>", "<extra_id_124>", "<extra_id_125>"]
MIXED = st.lists(st.sampled_from([*MARKERS, " ", "\n", "\u00a0", "a", "é", "😀", "<"]), max_size=8).map(
    "".join
)


@pytest.fixture(scope="module")
def reference():
    from transformers import ByT5Tokenizer

    return ByT5Tokenizer()


@given(text=st.text())
def test_bytes_gives_each_byte_as_its_id(text):
    tokenizer = piecework.load("bytes")
    assert tokenizer.encode(text, add_special=True, parse_special=True) == list(text.encode())
    assert tokenizer.decode(list(text.encode())) == text


@given(text=MIXED)
def test_byt5_agrees_with_transformers(reference, text):
    tokenizer = piecework.load("byt5")
    ids = reference.encode(text, add_special_tokens=False)
    assert tokenizer.encode(text, parse_special=True) == ids
    assert tokenizer.encode(text) == [byte + 3 for byte in text.encode()]
    if ids[-1:] != [reference.eos_token_id]:
        assert tokenizer.encode(text, add_special=True, parse_special=True) == reference.encode(text)


def test_byt5_has_the_special_tokens_of_transformers(reference):
    tokenizer = piecework.load("byt5")
    assert tokenizer.vocab_size == len(reference) == 384
    assert tokenizer.special_tokens == reference.added_tokens_encoder


@pytest.mark.parametrize("name", catalog.BUILTINS)
def test_a_builtin_takes_no_pattern(name):
    with pytest.raises(InputError, match="pattern cannot apply"):
        piecework.load(name, pattern="gpt2")
