"""A SentencePiece Unigram on threads, in blocks and from the cache, where rounding decides its tokens."""

import random
from itertools import product

import pytest
import sentencepiece
from support import small
from support.data import vocab_file

import piecework
from piecework.spec import AddedToken, Spec
from piecework.spec.models import Unigram, byte_token
from piecework.spec.steps import SentencePieceText

WORDS = [
    "88888",
    "0000000",
    "........",
    "1111111",
    "aaaaaaa",
    "-------",
    "the",
    "naïve",
    "漢字漢",
    "f(x_1);",
    "ﬁ",
]


def streamed(tok, text, size, **options):
    blocks = (text[at : at + size] for at in range(0, len(text), size))
    return [part.tolist() for part in tok.encode_blocks(blocks, **options)]


def test_t5_streams_and_shares_a_document_exactly():
    path = vocab_file("t5-small/spiece.model")
    tok, reference = piecework.load(path), sentencepiece.SentencePieceProcessor(str(path))
    rng = random.Random(0)
    text = "".join(rng.choice(WORDS) + rng.choice([" ", " ", "\n", "  ", ""]) for _ in range(60_000))
    text += " " + "8" * 70_001 + " no 88888"
    expected = reference.encode(text)
    parts = streamed(tok, text, 30_000)
    assert len(parts) > 10
    assert [id for part in parts for id in part] == expected
    for threads in (1, 2, 7):
        assert tok.encode_batch(["a 88888", text, text], threads=threads).tolist()[1:] == [expected] * 2
    # Otherwise this text would show nothing.
    assert [id for word in text.split() for id in reference.encode(word)] != expected


def near_ties(rng):
    """Scores on a coarse grid, each nudged by about as much as rounding moves a large sum."""
    tokens = [
        "▁",
        ".",
        "a.",
        "▁a",
        *("".join(each) for size in (1, 2, 3) for each in product("ab", repeat=size)),
    ]
    falls_back = rng.random() < 0.5
    hidden = ["<unk>", *map(byte_token, range(256 * falls_back))]
    unit = rng.choice([3, 40, 700, -40])
    scores = [
        -unit * (len(token) + rng.choice([0, 0, 1])) + rng.choice([0, 1e-4, 3e-3, 0.02, 0.3]) * rng.random()
        for token in tokens
    ]
    vocab = {token: id for id, token in enumerate(hidden + tokens)}
    model = Unigram(
        vocab,
        (*[0.0] * len(hidden), *scores),
        0,
        -33.3,
        falls_back,
        tuple(range(len(hidden))),
        single_precision=True,
    )
    added = (
        AddedToken("<x>", len(vocab), special=False),
        AddedToken("yy", len(vocab) + 1, False, True, verbatim=True),
    )
    normalizers = (SentencePieceText(squeeze_spaces=rng.random() < 0.5),) if rng.random() < 0.8 else ()
    return Spec(model, added[: rng.randrange(3)], normalizers)


@pytest.mark.parametrize("seed", range(24))
def test_near_ties_fall_as_in_the_stages(seed):
    tok = small.of_spec(near_ties(rng := random.Random(seed)))
    words = ["".join(rng.choices("aaabbb.é", k=rng.randint(1, 12))) for _ in range(150)]
    items = [*words * 8, "<x>", "yy"]
    text = "".join(rng.choice(items) + rng.choice([" ", " ", "▁", "  "]) for _ in range(5000))
    expected = tok._engine.pipeline.encode(text, False)
    assert tok.encode_batch([text], threads=3).ids.tolist() == expected
    parts = streamed(tok, text, 7)
    assert len(parts) > 1000
    assert [id for part in parts for id in part] == expected
