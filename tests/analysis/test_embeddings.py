"""Embedding tables: reading, neighbours and renumbering, against the safetensors package and GPT-2."""

import base64
import json
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors
from safetensors.numpy import load_file, save
from support.data import DATA, vocab_file
from support.weights import random_table, weights_bytes

import piecework
from piecework import PieceworkError, load_embeddings
from piecework.catalog.weights import TOY_FILE

TEXT = "The lowest rain falls on 3 naïve dogs 👋"
WEATHER = {"rain", "rains", "rainfall", "raining", "rainy", "precipitation", "snow", "storm", "weather"}


@pytest.fixture
def write(tmp_path):
    def write(data, name="model.safetensors"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def gpt2_weights():
    return DATA.part("weights") / "gpt2.safetensors"


@pytest.fixture(scope="module")
def gpt2(gpt2_weights):
    return load_embeddings(vocab_file("gpt2/tokenizer.json"), gpt2_weights)


def test_gpt2_rows_are_the_references(gpt2, gpt2_weights):
    with safetensors.safe_open(gpt2_weights, "numpy") as file:
        table = file.get_slice("wte.weight")
        expected = [table[id : id + 1][0] for id in gpt2.tokenizer.encode(TEXT)]
    assert np.array_equal(gpt2.vectors(TEXT), expected)


def test_rain_is_near_weather_by_vector_and_not_by_id(gpt2):
    near = gpt2.neighbours(" rain", 6)
    assert len(near.by_vector) == 6
    assert {each.text.strip().lower() for each in near.by_vector} <= WEATHER
    assert [each.id - near.id for each in near.by_id] == [-1, 1, -2, 2, -3, 3]
    assert not {each.text.strip().lower() for each in near.by_id} & WEATHER


def test_a_search_holds_a_fraction_of_the_table(gpt2):
    gpt2.row(0)
    tracemalloc.start()
    gpt2.neighbours(" rain")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < gpt2.table.rows * gpt2.table.width * 4 / 10


def test_renumbering_gpt2_leaves_the_vectors_identical(gpt2):
    moved = gpt2.shuffled(1)
    assert moved.tokenizer.encode(TEXT) != gpt2.tokenizer.encode(TEXT)
    assert moved.vectors(TEXT).tobytes() == gpt2.vectors(TEXT).tobytes()
    before, after = ([(n.text, n.cosine) for n in e.neighbours(" rain").by_vector] for e in (gpt2, moved))
    assert before == after


@pytest.mark.parametrize("dtype", ["F32", "F16", "BF16"])
def test_each_type_is_read_renumbered_and_saved_exactly(write, tmp_path, dtype):
    tokenizer = piecework.load("toy-bpe")
    table = random_table(tokenizer.vocab_size + 7)
    found = load_embeddings(tokenizer, write(weights_bytes(table, dtype)))
    expected = table[tokenizer.encode(TEXT)]
    assert found.table.dtype == dtype
    assert np.array_equal(found.vectors(TEXT), expected)

    moved = found.shuffled(1).shuffled(2)
    (tmp_path / "new").mkdir()
    saved = tmp_path / "new" / "model.safetensors"
    moved.table.save(saved)
    moved.tokenizer.save(tmp_path / "new" / "tokenizer.json")
    ((_, stored),) = safetensors.deserialize(saved.read_bytes())
    assert (stored["dtype"], stored["shape"]) == (dtype, list(table.shape))
    again = load_embeddings(tmp_path / "new")
    assert again.tokenizer.encode(TEXT) != tokenizer.encode(TEXT)
    assert np.array_equal(again.vectors(TEXT), expected)
    assert np.array_equal(again.table.vectors([len(table) - 1]), table[-1:])
    with pytest.raises(PieceworkError, match="exists"):
        moved.table.save(saved)


def test_blocks_agree_with_a_plain_search(write, monkeypatch):
    monkeypatch.setattr("piecework.analysis.embeddings._BLOCK_NUMBERS", 56)
    table = random_table(256)
    found = load_embeddings("bytes", write(weights_bytes(table)))
    unit = table / np.linalg.norm(table.astype(float), axis=1, keepdims=True)
    for id in (0, 97, 255):
        scores, near = unit @ unit[id], found.neighbours(id, 5).by_vector
        assert [each.id for each in near] == np.argsort(-scores)[1:6].tolist()
        assert [each.cosine for each in near] == pytest.approx(np.sort(scores)[::-1][1:6], abs=1e-6)


def test_padding_gaps_and_rows_with_no_direction_are_never_near(write):
    table = np.array([[1, 0], [1, 0], [0, 0], [np.inf, 0], [-1, 0], [1, 0]], np.float32)
    found = load_embeddings(
        piecework.from_pieces({"a": 0, "b": 2, "c": 3, "d": 4}), write(save({"x": table}))
    )
    near = found.neighbours("a", 100)
    assert [(each.text, each.cosine) for each in near.by_vector] == [("d", -1)]
    assert [(each.text, each.cosine) for each in near.by_id] == [("b", None), ("c", None), ("d", -1)]
    assert found.neighbours("b").by_vector == ()


@pytest.mark.parametrize(("rows", "fault"), [(255, "too few"), (513, "too many")])
def test_a_table_that_does_not_fit(write, rows, fault):
    with pytest.raises(PieceworkError, match=f"does not fit bytes: {rows} rows for 256 IDs are {fault}"):
        load_embeddings("bytes", write(weights_bytes(random_table(rows))))


def test_a_sharded_folder_needs_only_the_tables_shard(write, tmp_path):
    table = random_table(256)
    write(weights_bytes(table), "b.safetensors")
    shards = {"other": "a.safetensors", "model.embed_tokens.weight": "b.safetensors"}
    write(json.dumps({"weight_map": shards}).encode(), "model.safetensors.index.json")
    assert np.array_equal(load_embeddings("bytes", tmp_path).vectors("a"), table[97:98])


GOOD = weights_bytes(random_table(256))
ONES = np.ones((256, 2), np.float32)
BAD = {
    "empty": (b"", "not a safetensors file"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    "cut in the header": (GOOD[:40], "cut short"),
    "cut in the table": (GOOD[:-100], "ends 88 bytes before"),
    "wrong shape": (GOOD.replace(b"[256,8]", b"[256,9]"), "does not add up"),
    "negative shape": (GOOD.replace(b"[256,8]", b"[-25,8]"), "does not add up"),
    "quantized": (weights_bytes(ONES, "I8"), "is I8"),
    "flat": (save({"wte.weight": ONES[0]}), r"shape \[2\]"),
    "unusual": (weights_bytes(ONES, name="mine"), "among lm_head.weight, mine, z.bias with tensor="),
    "two": (save({"a.wte.weight": ONES, "b.wte.weight": ONES}), "several embedding tables"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_named(write, case):
    data, message = BAD[case]
    with pytest.raises(PieceworkError, match=message) as caught:
        load_embeddings("bytes", write(data))
    assert "model.safetensors" in str(caught.value)


@pytest.mark.parametrize("index", [b"[", b"{}", b'{"weight_map": {"wte.weight": "../a.safetensors"}}'])
def test_a_damaged_index(write, index):
    with pytest.raises(PieceworkError, match="is damaged"):
        load_embeddings("bytes", write(index, "model.safetensors.index.json"))


@pytest.mark.parametrize("new_ids", [{1: 2}, {1: 999, 999: 1}, [0, 1], {1: 2.0, 2: 1}, 5])
def test_new_ids_must_be_a_permutation(new_ids):
    with pytest.raises(PieceworkError, match="new_ids must"):
        load_embeddings("toy-words").renumbered(new_ids)


@pytest.mark.parametrize("ids", [[-1], [194], [1.5]])
def test_an_id_outside_the_table_selects_nothing(ids):
    with pytest.raises(PieceworkError, match="from 0 to 193"):
        load_embeddings("toy-words").table.vectors(ids)


@pytest.mark.parametrize("name", ["bytes", "byt5", "toy-chars", "t5-small/spiece.model"])
def test_renumbering_keeps_framing_and_text(write, name):
    tokenizer = piecework.load(vocab_file(name) if "/" in name else name)
    found = load_embeddings(tokenizer, write(weights_bytes(random_table(tokenizer.vocab_size))))
    moved = found.shuffled(3)
    old, new = (each.tokenizer.encode(TEXT, add_special=True) for each in (found, moved))
    assert old != new
    assert np.array_equal(moved.table.vectors(new), found.table.vectors(old))
    assert moved.tokenizer.decode(new) == tokenizer.decode(old)


def test_ranks_that_are_ids_are_not_reordered(write):
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab", b"bc"]
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(token), id) for id, token in enumerate(tokens))
    tokenizer = piecework.load(write(ranks, "small.tiktoken"), pattern="gpt2")
    found = load_embeddings(tokenizer, write(weights_bytes(random_table(258))))
    assert found.renumbered({97: 99, 99: 97}).tokenizer.encode("abc") == [256, 97]
    with pytest.raises(PieceworkError, match="merges in order of ID"):
        found.renumbered({256: 257, 257: 256})


def test_the_toy_table_is_what_its_script_makes():
    made = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_toy_table.py"))["toy_table"]()
    assert np.allclose(load_file(TOY_FILE)["toy.embedding.weight"], made, atol=2e-4)


def test_the_toy_has_sensible_neighbours_and_stays_a_toy():
    toy = load_embeddings("toy-words")
    for word, nearest in {"dog": "cat", "says": "asks", "lower": "newer", "lowest": "deepest"}.items():
        assert toy.neighbours(word).by_vector[0].text == nearest
    assert toy.shuffled(0).table.toy
