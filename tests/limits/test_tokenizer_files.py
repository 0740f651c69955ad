"""Both sides of each limit on a tokenizer's files. A lowered constant is checked in test_page.py."""

import base64
import io
import json
import struct
from pathlib import Path

import pytest
from support.charsmaps import charsmap
from support.data import vocab_file
from support.edges import edge
from support.tiny_files import DOCUMENT, RANKS, TOKENIZER_JSON, VOCAB

import piecework
from piecework.catalog import local
from piecework.formats import checks, safetensors
from piecework.formats.gguf import metadata
from piecework.stages import charsmap as charsmaps


def load(name, data, **options):
    Path(name).write_bytes(data)
    return piecework.load(Path(name), **options)


def load_json(**parts):
    return load("tokenizer.json", json.dumps(DOCUMENT | parts).encode())


def gguf_table(entries):
    body = b"".join(struct.pack("<Q", 1) + b"k" + entry for entry in entries)
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(entries)) + body


def gguf_bytes(count):
    return struct.pack("<IIQ", 9, 0, count) + bytes(count)


def read_gguf(data):
    assert metadata.metadata_bytes(io.BytesIO(data).read, "a.gguf") == data


def test_the_size_of_a_file(monkeypatch):
    monkeypatch.setattr(local, "MAX_FILE_BYTES", 10_000)
    tok = edge(lambda size: load("a.json", TOKENIZER_JSON.ljust(size)), 10_000, "has 10,001 bytes")
    assert tok.encode("abc") == [257]


def test_the_size_of_gguf_metadata(monkeypatch):
    monkeypatch.setattr(metadata, "MAX_FILE_BYTES", 3_000_000)
    header = len(gguf_table([gguf_bytes(0)]))
    edge(lambda size: read_gguf(gguf_table([gguf_bytes(size - header)])), 3_000_000, "3,000,000 in all")


def test_gguf_keys_and_items():
    edge(lambda keys: read_gguf(gguf_table([struct.pack("<IB", 0, 0)] * keys)), 65_536, "limit of 65,536")
    edge(lambda items: read_gguf(gguf_table([gguf_bytes(items)])), 4_194_304, "limit of 4,194,304")


@pytest.mark.parametrize(
    "make",
    [
        lambda id: load("a.tiktoken", RANKS + base64.b64encode(b"zz") + b" %d\n" % id, pattern="gpt2"),
        lambda id: load_json(model={"type": "BPE", "vocab": VOCAB | {"zz": id}, "merges": [["z", "z"]]}),
    ],
    ids=["ranks", "json"],
)
def test_the_highest_id(make):
    tok = edge(make, 2_097_150, "2,097,150")
    assert (tok.encode("zz"), tok.decode([2_097_150])) == ([2_097_150], "zz")


def test_the_number_of_merges(monkeypatch):
    monkeypatch.setattr(checks, "MAX_ID", 300)

    def make(count):
        return load_json(model={"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"]] * count})

    assert edge(make, 300, "301 merges are over the limit of 300").encode("ab") == [256]


def test_steps():
    def make(steps):
        return load_json(decoder={"type": "Sequence", "decoders": [{"type": "Fuse"}] * (steps - 1)})

    assert edge(make, 256, "more than 256 steps").decode([256, 99]) == "abc"


def test_framing():
    def make(tokens):
        first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
        framing = {
            "type": "TemplateProcessing",
            "single": [{"SpecialToken": {"id": "x", "type_id": 0}}, first],
            "pair": [first, second],
            "special_tokens": {
                "x": {"id": "x", "ids": [256] * (tokens - 1), "tokens": ["ab"] * (tokens - 1)}
            },
        }
        return load_json(post_processor=framing)

    assert edge(make, 1024, "more than 1,024 tokens").encode("abc", add_special=True) == [256] * 1023 + [257]


def test_special_tokens_of_tekken(monkeypatch):
    monkeypatch.setattr("piecework.formats.tekken._MAX_SPECIAL", 1000)

    def make(count):
        sizes = {"default_vocab_size": count + 256, "default_num_special_tokens": count}
        vocab = [
            {"rank": byte, "token_bytes": base64.b64encode(bytes([byte])).decode()} for byte in range(256)
        ]
        config = {"pattern": ".", "version": "v3", **sizes}
        return load("tekken.json", json.dumps({"config": config, "vocab": vocab}).encode())

    assert edge(make, 1000, "not 0 to 1,000").encode("a") == [1097]


def test_sentinels_of_t5(monkeypatch):
    monkeypatch.setattr("piecework.formats.settings._MAX_SENTINELS", 200)
    Path("spiece.model").write_bytes(vocab_file("t5-small/spiece.model").read_bytes())

    def make(count):
        Path("tokenizer_config.json").write_text(
            json.dumps({"tokenizer_class": "T5Tokenizer", "extra_ids": count})
        )
        return piecework.load(Path())

    assert edge(make, 200, "must be 0 to 200").vocab_size == 32_200


def test_a_sentencepiece_piece():
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    def make(size):
        pieces = [{"piece": "<unk>", "type": 2}, {"piece": "▁"}, {"piece": "a" * size}]
        return load(
            "a.model", ModelProto(pieces=pieces, trainer_spec={}, normalizer_spec={}).SerializeToString()
        )

    assert edge(make, 7999, "1 to 7,999 bytes").id_to_token(2) == "a" * 7999


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score(sign):
    def make(score):
        return load_json(model={"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["a", sign * score]]})

    assert edge(make, 3.5e38, r"to 3\.5e\+38", past=3.5001e38).encode("aaa") == [1, 1, 1]


def test_the_length_of_a_pattern():
    def encode(size):
        return load("a.tiktoken", RANKS, pattern=f"(?#{'x' * (size - 7)})a|b").encode("ab")

    assert edge(encode, 100_000, "100,001 characters is over the limit") == [97, 98]


def test_the_parts_of_a_pattern():
    def encode(parts):  # five besides the repeats
        return load("a.tiktoken", RANKS, pattern=f"b{{{parts - 5}}}|a").encode("ab")

    assert edge(encode, 200_000, "over 200,000 parts") == [97]


def with_rules(rules):
    return load_json(normalizer={"type": "Precompiled", "precompiled_charsmap": charsmap(rules)})


def test_a_charsmap(monkeypatch):
    tok = edge(lambda size: with_rules({"k" * size: "", "x": "abc"}), 64, "more than 64 characters")
    assert tok.encode("x") == [257]
    tok = edge(lambda size: with_rules({"x": "z" * size}), 1024, "no end within 1,024 bytes")
    assert tok.decode(tok.encode("x")) == "z" * 1024
    monkeypatch.setattr(charsmaps, "MAX_BRANCHES", 20)
    tok = edge(lambda count: with_rules({chr(65 + n): "abc" for n in range(count)}), 20, "than 20 branches")
    assert tok.encode("T") == [257]


def test_distinct_prefixes():
    def encode(prefixes):
        return piecework.from_pieces(["b", "a" * (prefixes - 1)]).encode("bb")

    assert edge(encode, 8_380_000, "more distinct prefixes", past=8_388_609) == [0, 0]


def test_a_safetensors_header(monkeypatch):
    monkeypatch.setattr(safetensors, "_MAX_HEADER_BYTES", 200)

    def rows(size):
        header = json.dumps({"wte.weight": {"dtype": "F32", "shape": [3, 1], "data_offsets": [0, 12]}})
        data = struct.pack("<Q", size) + header.ljust(size).encode() + bytes(12)
        return safetensors.find_matrix(lambda start, end: data[start:end], "a", None).rows

    assert edge(rows, 200, "not a safetensors file") == 3
