import pytest
from support.shards import SHARD_SIZE, make_corpus

import piecework


@pytest.fixture(scope="session")
def tok():
    return piecework.load("byt5")


@pytest.fixture
def documents(tmp_path, monkeypatch):
    """Those of `corpus`, in the current folder."""
    monkeypatch.chdir(tmp_path)
    return make_corpus(tmp_path / "corpus")


@pytest.fixture
def tokenize(tok, documents):
    def tokenize(folder="out", inputs=("corpus",), tokenizer=tok, **options):
        return piecework.tokenize(tokenizer, inputs, folder, **{"shard_size": SHARD_SIZE, **options})

    return tokenize
