from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data import vocab_file

import piecework
from piecework import Piece
from piecework.analysis.splits import Group, align, group_pieces, split_text

TEXTS = st.lists(st.sampled_from([*"ab \n語é🙂\x04\u0301\U00050000", "<s>", "<mask>", " the"])).map("".join)


@cache
def model(name):
    return piecework.load(vocab_file(f"{name}/tokenizer.json"))


def pieces(*rows):
    return [Piece(id, "", data, start, end) for id, (data, start, end) in enumerate(rows)]


def test_tokens_that_straddle_characters_form_one_group():
    data = "日本".encode()
    found = group_pieces(pieces((data[:2], 0, 1), (data[2:4], 0, 2), (data[4:], 1, 2), (b"!", 2, 3)), "日本!")
    assert found == [Group((0, 1, 2), "日本", 0, 2), Group((3,), "!", 2, 3)]


def test_a_character_that_lost_a_byte_does_not_swallow_its_neighbours():
    found = group_pieces(pieces((b"a", 0, 1), (b"\x80", 1, 2), (b"\xe8", 2, 3), (b"b", 3, 4)), "a??b")
    assert [group.text for group in found] == ["a", "\udc80", "\udce8", "b"]


def test_trimmed_whitespace_is_given_back_and_framing_takes_no_room():
    found = group_pieces(pieces((b"<s>", 0, 0), (b"<s> ", 0, 3), (b" b", 5, 6), (b"</s>", 0, 0)), "<s>  b")
    assert [(group.start, group.end) for group in found] == [(0, 0), (0, 4), (4, 6), (6, 6)]


def test_columns_end_where_every_split_cuts():
    ab, c = Group((1,), "ab", 0, 2), Group((2,), "c", 2, 3)
    a, b, end = Group((3,), "a", 0, 1), Group((4,), "b", 1, 2), Group((5,), "</s>", 3, 3)
    assert align([[ab, c], [a, b, c, end]]) == [[[ab], [a, b]], [[c], [c]], [[], [end]]]


@pytest.mark.parametrize("name", ["gpt2", "roberta-base"])
@given(text=TEXTS.filter(lambda text: "<mask>" not in text))
def test_a_lossless_splits_groups_are_slices_of_the_text(name, text):
    split = split_text(model(name), text)
    assert split.lossless
    assert [group.text for group in split.groups] == [text[group.start : group.end] for group in split.groups]


@given(text=TEXTS, special=st.booleans())
def test_aligning_keeps_every_id_in_order(text, special):
    tokenizers = [model(name) for name in ("roberta-base", "ModernBERT-base", "SmolLM2-135M-Instruct")]
    flags = {"add_special": special, "parse_special": special}
    columns = align([split_text(tokenizer, text, **flags).groups for tokenizer in tokenizers])
    for row, tokenizer in enumerate(tokenizers):
        ids = [id for column in columns for group in column[row] for id in group.ids]
        assert ids == tokenizer.encode(text, **flags)
