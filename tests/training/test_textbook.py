"""Without the kernels, a ladder is trained in Python, to the same result."""

import pytest

from piecework import catalog
from piecework.engine import kernel
from piecework.errors import InputError, UnsupportedError
from piecework.training import textbook
from piecework.training.sweep import SizeSweep

CORPUS = catalog.toy_text() + " naïve 👋 👋 שלום שלום <UNK> <UNK> [UNK] ## a##b \ud800 \uffff"


@pytest.fixture
def lose_kernels(monkeypatch):
    monkeypatch.setattr(kernel, "_tellers", [])
    return lambda: monkeypatch.setattr(kernel, "why_missing", lambda: "were not built")


@pytest.mark.parametrize(
    ("algorithm", "size"), [("bpe", 400), ("char-bpe", 200), ("wordpiece", 200), ("word", 90), ("word", 900)]
)
def test_it_learns_what_the_kernels_do(algorithm, size, lose_kernels):
    expected = SizeSweep(CORPUS, algorithm, size, rivals=3)
    lose_kernels()
    sweep = SizeSweep(CORPUS, algorithm, size, rivals=3)
    assert sweep.top.info().kernel == "python"
    assert (sweep.training, sweep.top.fingerprint) == (expected.training, expected.top.fingerprint)


def test_characters(lose_kernels):
    expected = SizeSweep(CORPUS, "char", 500).top.fingerprint
    lose_kernels()
    assert SizeSweep(CORPUS, "char", 500).top.fingerprint == expected


def test_what_it_refuses(lose_kernels):
    lose_kernels()
    with pytest.raises(UnsupportedError, match=r"training Unigram needs the C\+\+ kernels"):
        SizeSweep(CORPUS, "unigram", 500)
    with pytest.raises(InputError, match="only whitespace"):
        SizeSweep(" \n", "word", 500)


def test_the_limit_from_both_sides(lose_kernels):
    lose_kernels()
    run = "a" * (textbook.MOST_STEPS // 1000)
    assert SizeSweep(run, "bpe", 256 + 1000).top.count(run) == 1
    with pytest.raises(UnsupportedError, match="learning over 1,000 merges from this much text needs"):
        SizeSweep(run, "bpe", 256 + 1001)
