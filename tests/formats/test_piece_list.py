import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piecework import PieceworkError, from_pieces
from piecework.errors import InputError


def test_a_longer_piece_shortens_the_split(kernel):
    assert from_pieces(["c", "a", "t", "!"]).encode("cat!") == [0, 1, 2, 3]
    tokenizer = from_pieces(["c", "a", "t", "!", "cat"])
    assert tokenizer.encode("cat!") == pickle.loads(pickle.dumps(tokenizer)).encode("cat!") == [4, 3]
    assert tokenizer.decode([4, 3]) == "cat!"


def test_ids_may_leave_gaps(kernel):
    tokenizer = from_pieces({"a": 7, " ": np.int64(2)}, unknown="?")
    assert (tokenizer.encode("a xya"), tokenizer.vocab_size, tokenizer.id_to_token(3)) == (
        [7, 2, 8, 7],
        9,
        None,
    )


def test_uncovered_text_needs_an_unknown_token(kernel):
    with pytest.raises(PieceworkError, match="'x'"):
        from_pieces(["a"]).encode("axa")
    tokenizer = from_pieces(["<UNK>", "a"], unknown="<UNK>")
    assert (tokenizer.encode("axa"), tokenizer.decode([1, 0, 1])) == ([1, 0, 1], "a<UNK>a")


@given(pieces=st.lists(st.text("abé ", min_size=1, max_size=4), min_size=1, unique=True), data=st.data())
def test_the_fewest_pieces_win_and_none_is_unknown_needlessly(kernel, pieces, data):
    text = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=8)))

    @cache
    def fewest(rest):
        counts = [1 + fewest(rest[len(piece) :]) for piece in pieces if rest.startswith(piece)]
        return min(counts, default=99) if rest else 0

    for unknown in (None, "?"):
        tokenizer = from_pieces(pieces, unknown=unknown)
        ids = tokenizer.encode(text)
        assert (tokenizer.decode(ids), len(ids)) == (text, fewest(text))


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([], "no pieces"),
        ("cat", "must be a list"),
        ({"a", "b"}, "must be a list"),
        (None, "must be a list"),
        (["a", "b", "a"], "'a' is at both 0 and 2"),
        (["a", ""], "the piece '' must be a string of one or more"),
        (["a", b"b"], "the piece b'b' must be a string"),
        (["\ud800"], "without surrogates"),
        ({"a": 1, "b": 1}, "'a' and 'b' share the ID 1"),
        *(({"a": id}, "must be a whole number") for id in (-1, 1.0, True, "1", None, 10**12)),
    ],
)
def test_bad_pieces_are_named(pieces, message):
    with pytest.raises(InputError, match=message):
        from_pieces(pieces)


@pytest.mark.parametrize("unknown", ["", 0])
def test_the_unknown_token_is_a_string(unknown):
    with pytest.raises(InputError, match=r"unknown=.* must be a string"):
        from_pieces(["a"], unknown=unknown)
