"""What `tokenize` writes, as each format's consumer reads it."""

import hashlib
import json
import pickle
import struct
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from support.shards import contents, jsonl, texts

import piecework
from piecework import PieceworkError
from piecework.shards import layouts
from piecework.shards.cutting import Cutter, Rules

FORMATS = ["npy", "nanogpt", "megatron"]


def rows(split):
    return [row.tolist() for row in split]


def read_megatron(prefix):
    """From the format's description, with none of the package's code."""
    index, data = Path(f"{prefix}.idx").read_bytes(), Path(f"{prefix}.bin").read_bytes()
    assert index[:17] == b"MMIDIDX\0\0\1\0\0\0\0\0\0\0"
    letter = {4: "i", 8: "H"}[index[17]]
    sequences, marks = struct.unpack_from("<QQ", index, 18)
    numbers = struct.unpack(f"<{sequences}i{sequences}q{marks}q", index[34:])
    lengths, pointers = numbers[:sequences], numbers[sequences : 2 * sequences]
    assert numbers[2 * sequences :] == tuple(range(sequences + 1))
    assert sum(lengths) * struct.calcsize(letter) == len(data)
    return [
        list(struct.unpack_from(f"<{n}{letter}", data, at)) for n, at in zip(lengths, pointers, strict=True)
    ]


def test_npy_opens_with_numpy(tokenize, tok, documents):
    shards, found = tokenize(), []
    for path in sorted(Path("out").glob("*[0-9].npy")):
        ids, offsets = np.load(path), np.load(path.with_suffix(".offsets.npy"))
        assert (ids.dtype, offsets.dtype, offsets[0], offsets[-1]) == ("uint16", "int64", 0, len(ids))
        found += [row.tolist() for row in np.split(ids, offsets[1:-1])]
    assert found == rows(shards.train) == [[*tok.encode(text), 1] for text in documents]


@pytest.mark.parametrize("dtype", ["uint16", "int32"])
def test_megatron_opens_with_an_independent_reader(tokenize, tok, documents, dtype, monkeypatch):
    monkeypatch.setattr(layouts, "_INDEX_STEP", 7)
    shards = tokenize(format="megatron", dtype=dtype)
    found = [row for path in sorted(Path("out").glob("*.idx")) for row in read_megatron(path.with_suffix(""))]
    assert found == rows(shards.train) == [[*tok.encode(text), 1] for text in documents]


def test_megatron_refuses_a_document_that_its_index_cannot_hold(tokenize, monkeypatch):
    monkeypatch.setattr(layouts, "MEGATRON_LONGEST", 50)
    with pytest.raises(PieceworkError, match="divide it with split_on="):
        tokenize(format="megatron")


def test_nanogpt_is_two_flat_files(tokenize):
    flat, indexed = tokenize(format="nanogpt", val_fraction=0.1), tokenize("npy", val_fraction=0.1)
    assert sorted(contents(Path("out"))) == ["manifest.json", "meta.pkl", "train.bin", "val.bin"]
    for name, split in (("train", indexed.train), ("val", indexed.val)):
        assert np.array_equal(np.memmap(f"out/{name}.bin", np.uint16, "r"), np.concatenate(list(split)))
    assert pickle.loads(Path("out/meta.pkl").read_bytes()) == {"vocab_size": flat.vocab_size}
    with pytest.raises(PieceworkError, match="is flat"):
        flat.train[0]


@pytest.mark.parametrize(
    ("format", "vocab_size", "dtype"),
    [
        ("npy", 256, "uint8"),
        ("npy", 257, "uint16"),
        ("npy", 65_536, "uint16"),
        ("npy", 65_537, "uint32"),
        ("nanogpt", 256, "uint16"),
        ("megatron", 256, "uint16"),
        ("megatron", 65_537, "int32"),
    ],
)
def test_the_narrowest_dtype(format, vocab_size, dtype):
    assert layouts.choose_dtype(format, vocab_size, None) == dtype


def test_nanogpt_gets_wide_ids_only_on_request():
    with pytest.raises(PieceworkError, match="pass dtype='uint32'"):
        layouts.choose_dtype("nanogpt", 65_537, None)
    assert layouts.choose_dtype("nanogpt", 65_537, "uint32") == "uint32"


@pytest.mark.parametrize(("eod", "end"), [(False, []), (0, [0]), ("<unk>", [2])])
@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_the_end_token_and_special_tokens(tokenize, tok, documents, eod, end, dtype):
    special = {"add_special": True, "parse_special": True}
    shards = tokenize(eod=eod, dtype=dtype, **special)
    assert rows(shards.train) == [tok.encode(text, **special) + end for text in documents]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": piecework.load("bytes")}, "or pass eod=False"),
        ({"eod": "no such token"}, "not a token"),
        ({"eod": 10**6}, "not a token"),
        ({"eod": -1}, "not a token"),
        ({"format": "hdf5"}, "choose from npy"),
        ({"dtype": "uint8"}, "use uint16 or uint32"),
        ({"val_fraction": 1}, "below 1"),
        ({"val_fraction": float("nan")}, "below 1"),
        ({"shard_size": 0}, "shard_size=0"),
        ({"threads": 0}, "threads=0"),
        ({"inputs": []}, "no input"),
    ],
)
def test_bad_options_write_nothing(tokenize, options, message):
    with pytest.raises(PieceworkError, match=message):
        tokenize(**options)
    assert not Path("out").exists()


def test_the_held_out_split_is_by_document_for_any_tokenizer(tokenize, tok, documents):
    shards = tokenize(val_fraction=0.2)
    train, val = ([tok.decode(row[:-1]) for row in split] for split in (shards.train, shards.val))
    assert sorted(train + val) == sorted(documents)
    assert len(val) == pytest.approx(0.2 * len(documents), abs=5)
    other = tokenize("other", tokenizer=piecework.load("bytes"), eod=False, val_fraction=0.2)
    assert [row.tobytes().decode() for row in other.val] == val


@pytest.mark.parametrize("format", FORMATS)
def test_threads_change_no_byte(tokenize, format):
    Path("corpus/d.jsonl").write_bytes(jsonl(texts(4, 3000)))
    for threads in (1, 3):
        tokenize(str(threads), format=format, threads=threads, val_fraction=0.1, shard_size=200_000)
    assert contents(Path("1")) == contents(Path("3"))


def test_batching_changes_no_byte(tmp_path):
    documents = [np.arange(length, dtype=np.uint32) for length in (5, 0, 30, 2, 2, 0, 9, 40, 1) * 3]
    marks = np.random.default_rng(0).integers(2**64, size=(len(documents), 2), dtype=np.uint64)

    def write(name, feed):
        (folder := tmp_path / name).mkdir()
        cutter = Cutter(Rules("npy", "uint8", 99, 0.3, 20), str(folder), 0, count(), lambda ending: ending())
        feed(cutter)
        cutter.end_step()()
        return contents(folder)

    def in_blocks(cutter):
        for at, ids in enumerate(documents):
            for block in np.array_split(ids, 3):
                cutter.add_block(block)
            cutter.add_documents(marks[at : at + 1], ids[:0], np.zeros(1, np.int64))

    ends = np.cumsum([len(ids) for ids in documents])
    whole = write("whole", lambda cutter: cutter.add_documents(marks, np.concatenate(documents), ends))
    assert len(whole) > 8
    assert write("blocks", in_blocks) == whole


def test_small_files_share_a_shard(tokenize):
    assert len(tokenize(shard_size=10**6).train.shards) == 1


def test_one_long_document(tokenize, tok):
    text = "A line of naïve text.\r\n" * 800_000
    Path("long.txt").write_bytes(text.encode())
    shards = tokenize(inputs=["corpus/c00.txt", "long.txt", "corpus/c01.txt"], add_special=True)
    assert len(shards.train) == 3
    assert np.array_equal(shards.train[1], np.r_[tok.encode_batch([text], add_special=True).ids, 1])


def test_the_manifest(tokenize, tok, documents):
    tokenize(format="megatron")
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert (manifest["version"], manifest["fingerprint"], manifest["eod_id"]) == (1, tok.fingerprint, 1)
    assert manifest["splits"]["train"]["tokens"] == sum(tok.count(text) + 1 for text in documents)
    assert manifest["inputs"][0]["name"] == "a.jsonl"
    for file in (shard[role] for shard in manifest["shards"] for role in ("data", "index")):
        assert hashlib.sha256(Path("out", file["name"]).read_bytes()).hexdigest() == file["data_sha256"]
