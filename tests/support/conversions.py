"""Texts and checks that the tests of `save` share. The texts are not those that `save` itself probes with."""

import os
import random

import pytest
from conformance.traps import FRAGMENTS, TRAPS

from piecework.saving import ConversionError
from support.small import random_text

PROSE = "the lower tower slowly lowered its lowest flowers, and then the other three were there 1 22 333. "


def sample_texts(count=60):
    rng = random.Random(0)
    alphabet = [*(item for group in FRAGMENTS for item in group), *PROSE.split()]
    traps = [text for name, texts in TRAPS.items() if name != "surrogates" for text in texts]
    return [PROSE, *traps, *(random_text(rng, alphabet, 20) for _ in range(count))]


def refusal(tokenizer, path):
    """The differences for which a conversion needs `allow_differences`. It must leave nothing behind."""
    before = os.listdir()
    with pytest.raises(ConversionError, match=r"^[^\n]*allow_differences=True[^\n]*$") as caught:
        tokenizer.save(path)
    assert os.listdir() == before
    return caught.value.differences


def about(differences, words):
    """The one difference whose cause has these words."""
    (found,) = (each for each in differences if words in each.cause)
    return found
