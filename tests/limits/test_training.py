"""Both sides of each limit on training and on shards, and of the bounds that refuse nothing."""

from pathlib import Path

import pytest
from support.edges import edge

import piecework
from piecework.shards import layouts
from piecework.training import options, sources

pytestmark = pytest.mark.filterwarnings("ignore::piecework.TrainingWarning")
TEXT = ["ab ab abc"]


def test_the_size_of_a_trained_vocabulary():
    tok = edge(lambda size: piecework.train(texts=TEXT, vocab_size=size), 2_097_150, "2,?097,?150")
    assert tok.count("ab") == 1
    sizes = edge(lambda size: piecework.measure_sizes(texts=TEXT, max_size=size), 2_097_150, "2,?097,?150")
    assert isinstance(sizes, piecework.Lengths)


@pytest.mark.parametrize(("option", "most"), [("vocab_size", 2_097_150), ("add", 2_097_150 - 256)])
def test_the_size_of_an_extended_vocabulary(option, most):
    tok = piecework.train(texts=TEXT, vocab_size=256)
    result = edge(
        lambda size: piecework.extend(tok, texts=TEXT, **{option: size}), most, f"{option}={most + 1}"
    )
    assert result.tokenizer.count("ab") == 1


def test_the_size_of_a_pruned_vocabulary():
    tok = piecework.train(texts=TEXT, vocab_size=260, special_tokens=["<s>"])
    result = edge(lambda size: piecework.prune(tok, texts=TEXT, vocab_size=size), 257, "use 257 or", past=256)
    assert result.tokenizer.vocab_size == 257


def test_the_least_memory():
    def train(size):
        return piecework.train(texts=TEXT, vocab_size=1000, max_memory=size)

    least = 91_000_000 + 1200 * 1000
    assert edge(train, least, "leaves no room", past=least - 1).training.dropped_share == 0


@pytest.mark.parametrize(("limit", "past", "count"), [(10**12, 10**12 + 1, 3 * 10**15), (0.001, 0.00099, 3)])
def test_a_weight(limit, past, count):
    def first_count(weight):
        return piecework.train(texts=TEXT * 1000, vocab_size=257, weights=[weight]).training.merges[0].count

    assert edge(first_count, limit, r"from 0\.001 to 10\^12", past=past) == pytest.approx(count)


def test_weighted_text():
    def first_count(characters):
        text = ("aaaaaaa " * (characters // 8 + 1))[:characters]
        return piecework.train(texts=[text], vocab_size=257, weights=[2**39]).training.merges[0].count

    assert edge(first_count, 2**18 - 1, r"limit of 2\^57") == 2**39 * 2**15 * 6


def test_a_megatron_document(monkeypatch):
    monkeypatch.setattr(layouts, "MEGATRON_LONGEST", 100)

    def write(tokens):
        Path("a.txt").write_text("a" * (tokens - 1))
        return piecework.tokenize(piecework.load("byt5"), "a.txt", f"out{tokens}", format="megatron")

    assert edge(write, 100, "a document has 101 tokens").train.tokens == 100


@pytest.mark.parametrize(("algorithm", "longest"), [("bpe", 4096), ("unigram", 64)])
def test_a_long_word_counts_as_several(algorithm, longest):
    def words(size):
        texts = ["a" * (size - 1) + "b"]
        return piecework.train(texts=texts, algorithm=algorithm, split="whitespace", vocab_size=300).training

    assert (words(longest).distinct_words, words(longest + 1).distinct_words) == (1, 2)


def test_threads_past_the_bound_are_not_used():
    assert [options.thread_count(threads) for threads in (31, 32, 33)] == [31, 32, 32]


@pytest.mark.parametrize(("size", "held"), [(180_000, 90_000), (2_000_000, 100_000)])
def test_held_out_text(monkeypatch, size, held):
    monkeypatch.setattr(sources, "HELD_OUT_BYTES", 100_000)
    tok = piecework.train(texts=["some words"] * (size // 10), vocab_size=256, held_out=0.5)
    assert sum(map(len, tok.training.held_out)) == pytest.approx(held, rel=0.02)
