"""Each size of a ladder is the tokenizer that training for that size gives."""

import pytest

import piecework
from piecework import catalog
from piecework.errors import InputError
from piecework.training.options import ALGORITHMS
from piecework.training.sweep import SizeSweep

CORPUS = catalog.toy_text() + " naïve 👋 👋 שלום שלום"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_size_is_what_training_for_it_gives(algorithm):
    sweep = SizeSweep(CORPUS, algorithm, 5000)
    for size in {sweep.least, (sweep.least + sweep.most) // 2, sweep.most}:
        trained = piecework.train(texts=[CORPUS], algorithm=algorithm, vocab_size=size)
        assert (sweep.at(size).vocab_size, sweep.at(size).fingerprint) == (size, trained.fingerprint)
    with pytest.raises(InputError):
        piecework.train(texts=[CORPUS], algorithm=algorithm, vocab_size=sweep.least - 1)
    for size in (sweep.least - 1, sweep.most + 1):
        with pytest.raises(InputError, match="must be a whole number from"):
            sweep.at(size)
