"""Embedding tables from a hub on loopback."""

import json

import numpy as np
import pytest
from huggingface_hub import constants
from support.weights import random_table, weights_bytes

from piecework import PieceworkError, load_embeddings
from piecework.catalog.builtins import file_of
from piecework.files import read_bytes

TABLE = random_table(200)
WEIGHTS = weights_bytes(TABLE)
TOKENIZER = {"tokenizer.json": read_bytes(file_of("toy-words"))}


def whole(found):
    return found.table.vectors(range(found.table.rows))


@pytest.mark.parametrize(("name", "repo"), [("a/b", "a/b"), ("gpt2", "openai-community/gpt2")])
@pytest.mark.parametrize("serves_ranges", [True, False])
def test_weights_come_once_from_the_tokenizers_repository(hub, name, repo, serves_ranges):
    hub.serves_ranges = serves_ranges
    hub.publish(repo, TOKENIZER | {"model.safetensors": WEIGHTS}, "v1")
    assert np.array_equal(whole(load_embeddings(name, revision="v1")), TABLE)
    hub.requests.clear()
    assert np.array_equal(whole(load_embeddings(name, revision="v1", offline=True)), TABLE)
    assert np.array_equal(whole(load_embeddings(name, revision="v1")), TABLE)
    assert hub.requests == []


def test_only_the_tables_bytes_of_its_shard_are_fetched(hub, monkeypatch):
    index = {"weight_map": {"x": "1.safetensors", "model.embed_tokens.weight": "2.safetensors"}}
    hub.publish("a/b", {"model.safetensors.index.json": json.dumps(index).encode(), "2.safetensors": WEIGHTS})
    monkeypatch.setattr("piecework.catalog.weights._BLOCK_BYTES", 1000)
    hub.fail("2.safetensors", (429, {}, b""), methods=["GET"], times=1)
    hub.fail("2.safetensors", "cut", times=2)
    assert np.array_equal(whole(load_embeddings("toy-words", "a/b")), TABLE)
    assert TABLE.nbytes < hub.sent < TABLE.nbytes + 700
    assert not hub.mend()
    assert not any("1.safetensors" in path for _, path in hub.requests)


def test_offline_asks_nothing(hub, monkeypatch):
    with pytest.raises(PieceworkError, match="table of a/b has not been fetched, and downloads are off"):
        load_embeddings("toy-words", "a/b", offline=True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(PieceworkError, match="table of a/b has not been fetched, and downloads are off"):
        load_embeddings("toy-words", "a/b")
    assert hub.requests == []


def test_what_transformers_fetched_is_used(tmp_path):
    folder = tmp_path / "huggingface" / "models--a--b"
    (folder / "refs").mkdir(parents=True)
    (folder / "refs" / "main").write_text("c0ffee")
    (folder / "snapshots" / "c0ffee").mkdir(parents=True)
    (folder / "snapshots" / "c0ffee" / "model.safetensors").write_bytes(WEIGHTS)
    assert np.array_equal(whole(load_embeddings("toy-words", "a/b", offline=True)), TABLE)


@pytest.mark.parametrize(
    ("files", "cut", "message"),
    [
        ({"pytorch_model.bin": b""}, (), "has neither model.safetensors"),
        ({"model.safetensors": b"<html>Log in</html>"}, (), "not a safetensors file"),
        ({"model.safetensors": WEIGHTS[:-100]}, (), "ends 88 bytes before"),
        ({"model.safetensors": WEIGHTS}, ".safetensors", "cut short"),
    ],
    ids=["no weights", "a proxy's page", "a short file", "a cut connection"],
)
def test_a_failed_download_keeps_nothing(hub, cached_files, files, cut, message):
    hub.publish("a/b", files)
    hub.fail(cut, "cut")
    with pytest.raises(PieceworkError, match=message):
        load_embeddings("bytes", "a/b")
    assert not [name for name in cached_files() if "safetensors" in name]
