import random

import pytest

import piecework
from piecework.analysis.sizing import Length, Lengths


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(5)
    words = ["".join(rng.choices("aaabeilnost語é", k=rng.randint(1, 9))) for _ in range(3000)]
    return [" ".join(rng.choices(words, [1 / n for n in range(1, 3001)], k=60)) for _ in range(150)]


def test_lengths_are_those_of_really_training_each_size(texts):
    lengths = piecework.measure_sizes(texts=iter(texts), max_size=1500)
    assert lengths.held_out
    assert not lengths.exhausted
    assert lengths.sizes[0] == Length("bytes", 256, lengths.measured_bytes)
    assert lengths.sizes[-1].size == 1500
    for length in lengths.sizes:
        real = piecework.train(texts=iter(texts), vocab_size=length.size, held_out=0.1)
        assert length.tokens == sum(map(real.count, real.training.held_out))


def test_references_count_characters_and_unseen_words(texts):
    held = piecework.train(texts=texts, vocab_size=256, held_out=0.1).training.held_out

    def words_of(texts):
        return [word for text in texts for word in text.replace(" ", "| ").split("|")]

    seen = set(words_of(text for text in texts if text not in held))
    characters, words = piecework.measure_sizes(texts=texts).references
    assert characters == Length("characters", len(set("".join(texts))) + 1, sum(map(len, held)), 0)
    unseen = sum(word not in seen for word in words_of(held))
    assert words == Length("words", len(seen) + 1, len(words_of(held)), unseen)
    assert unseen > 0


def test_costs_worked_by_hand():
    sizes = (Length("bytes", 256, 1000), Length("bpe", 300, 250), Length("bpe", 9000, 200))
    lengths = Lengths(sizes, (Length("words", 50, 100, 20),), 9000, 1000, True, False, ())
    sizing = piecework.size_costs(lengths, piecework.ModelShape(width=10, layers=2, context=400))
    best = sizing.best
    assert (best.size, best.tokens, best.parameters) == (300, 100, 6000)
    assert (best.attention, best.vocabulary, best.dense, best.total) == (400_000, 691_000, 480_000, 1_571_000)
    assert sizing.references[0].unknown_share == 0.2
    assert sizing.notes == ("This estimates compute, never model quality.",)

    long = piecework.size_costs(lengths, piecework.ModelShape(width=10, layers=2, context=10**6))
    assert long.best.size == 9000
    assert "may lie beyond" in long.notes[-1]


@pytest.mark.parametrize("value", [0, -1, 1.5, True, "8"])
def test_a_shape_takes_whole_numbers(value):
    with pytest.raises(piecework.PieceworkError, match="layers="):
        piecework.ModelShape(layers=value)
