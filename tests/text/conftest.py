"""A real tokenizer of each family, and an encoder that records how much text it is handed."""

import pytest
from support.data import vocab_file

import piecework

FAMILIES = {
    "byte-bpe": "gpt2/tokenizer.json",
    "ranks": "r50k_base.tiktoken",
    "wordpiece": "bert-base-uncased/tokenizer.json",
    "unigram": "t5-small/tokenizer.json",
    "unigram-model": "t5-small/spiece.model",
    "byte-fallback": "mistral-v1/tokenizer.model",
}


class Metered:
    def __init__(self, tokenizer):
        self.tokenizer = tokenizer
        self.characters = 0

    def count(self, text, **options):
        self.characters += len(text)
        return self.tokenizer.count(text, **options)


@pytest.fixture(scope="session", params=FAMILIES)
def real(request):
    return piecework.load(vocab_file(FAMILIES[request.param]))


@pytest.fixture(scope="session")
def gpt2():
    return piecework.load(vocab_file(FAMILIES["byte-bpe"]))


@pytest.fixture(scope="session")
def bert():
    return piecework.load(vocab_file(FAMILIES["wordpiece"]))


@pytest.fixture(scope="session")
def by_byte():
    return piecework.load("bytes")


@pytest.fixture
def metered():
    return Metered
