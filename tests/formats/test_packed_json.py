"""A tokenizer.json read with a `Packer` is the same tokenizer, or the same error, as one read without."""

import json
import random
import struct
from collections import Counter

import pytest
from support import small
from support.data import vocab_file
from support.pipelines import ITEMS, random_document

from piecework import Tokenizer
from piecework.engine import kernel_name
from piecework.engine.compile import compile_image
from piecework.engine.compile.packing import NativePacker
from piecework.engine.image import Image
from piecework.engine.native import NativeEngine
from piecework.errors import PieceworkError
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.formats.tokenizer_json.packed import parse_packed
from piecework.spec import codec
from piecework.spec.packed import PackedMerges, PackedVocab, counting, id_limit, without

ODD = ["a", "b", '"', "\\", "\n", "\0", "\x7f", "é", "😀", "]", "}", ",", ":", "\u2028", "0", "/"]
LAYOUTS = [
    {"ensure_ascii": False, "indent": 2},
    {"ensure_ascii": False, "separators": (",", ":")},
    {"ensure_ascii": True},
]


def read(data, packer):
    return read_files([File("tokenizer.json", data)], pattern=None, encoding=None, packer=packer)[0]


def outcome(data, packer):
    try:
        return codec.dump_and_fingerprint(read(data, packer))
    except PieceworkError as error:
        return type(error), str(error)


def odd_document(rng, kind):
    pairs = rng.sample([(left, right) for left in ODD for right in ODD], 8)
    tokens = ODD + [left + right for left, right in pairs]
    tokens.insert(rng.choice([0, 5, len(tokens)]), "")
    vocab = {token: id for id, token in enumerate(tokens)}
    model = {
        "pairs": {"type": "BPE", "vocab": vocab, "merges": pairs},
        "lines": {"vocab": vocab, "merges": list(map(" ".join, pairs)), "unk_token": "a"},
        "words": {"type": "WordPiece", "unk_token": "a", "vocab": vocab},
        "scores": {"unk_id": 0, "vocab": [[token, -20 * rng.random()] for token in tokens]},
    }[kind]
    return {"added_tokens": [small.added_token("<s>")], "model": model}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["pairs", "lines", "words", "scores"])
def test_odd_characters_are_packed_as_they_are(kind, layout):
    data = json.dumps(odd_document(random.Random(0), kind), **layout).encode()
    packed, plain = read(data, NativePacker()), read(data, None)
    assert isinstance(packed.model.vocab, PackedVocab)
    assert list(packed.model.vocab.items()) == list(plain.model.vocab.items())
    assert {token: packed.model.vocab[token] for token in plain.model.vocab} == plain.model.vocab
    if kind in ("pairs", "lines"):
        assert isinstance(packed.model.merges, PackedMerges)
        assert tuple(packed.model.merges) == packed.model.merges[:] == plain.model.merges
    assert codec.dump_and_fingerprint(packed) == codec.dump_and_fingerprint(plain)


@pytest.mark.parametrize("kind", ["pairs", "lines", "words", "scores"])
def test_damage_has_the_same_outcome(kind):
    rng, seen = random.Random(1), Counter()
    insertions = [
        *(bytes([byte]) for byte in b'"\\ \n\t,:[]{}01-.ea\xfe\xff\xc3'),
        b"\\u0020",
        b"\\ud800",
        b"",
    ]
    for _ in range(3000):
        data = json.dumps(odd_document(rng, kind), **rng.choice(LAYOUTS)).encode()
        at = rng.randrange(data.index(b'"model"'), len(data))
        data = data[:at] + rng.choice(insertions) + data[at + rng.randrange(2) :]
        expected = outcome(data, None)
        assert outcome(data, NativePacker()) == expected, data
        seen[isinstance(expected[0], bytes), parse_packed(data, NativePacker()) is not None] += 1
    assert min(seen[True, True], seen[True, False], seen[False, False]) > 20


@pytest.mark.parametrize(
    "members",
    [
        '"vocab": {"a": 1, "b": 0}',
        '"vocab": {"a": 0, "a": 1}',
        '"vocab": {"": 0, "": 1}',
        '"vocab": {"a": 0, "": 1}, "merges": [["a", ""]]',
        '"vocab": {"a": 0, "b": 1.0}',
        '"vocab": {"a": 0, "b": 1}, "vocab": null',
        '"vocab": {"a": 0, "b": 1}, "type": "Unigram"',
        '"vocab": [["a", -1], ["b", -2]], "type": "BPE"',
        '"vocab": [["a", -1], ["a", -2]]',
        '"vocab": [["a", -1], ["b", -1e39]]',
        '"vocab": [["a", -1], ["b", NaN]]',
        '"vocab": [["a", -1], ["b", true]]',
        '"vocab": [["a", -1], ["b", -2, -3]]',
        '"other": {"vocab": {"a": 0, "b": 1}}, "vocab" : {"c": 0}',
        '"vocab": {"a": 0, "aa": 1}, "merges": ["a a", "aa a"]',
        '"vocab": {"a": 0, "aa": 1}, "merges": ["a a", ["a", "a"]]',
        '"vocab": {"a": 0, "aa": 1}, "merges": ["a a", "a a"], "continuing_subword_prefix": "a"',
        '"vocab": {"a": 0, "a ": 1, "a a": 2, "aa": 3}, "merges": ["a a", "a\\u0020 a"]',
        '"vocab": {"a": 0, "#version": 1, "#versiona": 2, "aa": 3}, "merges": ["#version a", "a a"]',
    ],
)
def test_the_unusual_is_left_to_the_plain_reader(members):
    data = b'{"added_tokens": [], "model": {%b}}' % members.encode()
    assert parse_packed(data, NativePacker()) is None
    assert outcome(data, NativePacker()) == outcome(data, None)


@pytest.mark.parametrize("extremes", [[], ["-1e-7", "1e30", "-5e-324", "-0.00001234567890123456"]])
def test_scores_are_rounded_alike(extremes):
    rng = random.Random(2)
    doubles = [-rng.random() * 10 ** rng.randint(-1, 9) for _ in range(3000)]
    singles = struct.unpack("3000f", struct.pack("3000f", *doubles))
    spellings = ["0", "-0", "-0.0", "7", "-1.50", "-1E1", *extremes, *map(repr, (*doubles, *singles))]
    vocab = ", ".join(f'["t{id}", {score}]' for id, score in enumerate(spellings))
    data = b'{"added_tokens": [], "model": {"vocab": [%b]}}' % vocab.encode()
    packed, plain = read(data, NativePacker()).model, read(data, None).model
    assert isinstance(packed.vocab, PackedVocab)
    assert list(map(repr, packed.scores)) == list(map(repr, plain.scores))
    assert plain.scores != tuple(map(float, spellings))


def test_packed_pipelines_compile_to_what_the_stages_do():
    packed = 0
    for seed in range(120):
        rng = random.Random(seed)
        data = json.dumps({"added_tokens": []} | random_document(rng)).encode()
        spec = read(data, NativePacker())
        if not isinstance(spec.model.vocab, PackedVocab):
            continue
        packed += 1
        image = Image(compile_image(spec, "test"))
        tok = Tokenizer(NativeEngine(lambda image=image: image, kernel_name()), "packed")
        stages = tok._engine.pipeline
        assert stages.spec == read(data, None)
        items = ITEMS + [token.text for token in spec.added] * 3
        for text in (small.random_text(rng, items, 30) for _ in range(10)):
            for parse_special in (False, True):
                ids = stages.encode(text, parse_special)
                assert tok.encode(text, parse_special=parse_special) == ids, (seed, text)
                assert tok.decode_bytes(ids) == stages.decode(ids, False), (seed, text)
    assert packed > 60


@pytest.mark.parametrize("name", ["gpt2", "ModernBERT-base", "whisper-tiny", "bert-base-uncased", "t5-small"])
def test_real_files_are_packed(name):
    data = vocab_file(f"{name}/tokenizer.json").read_bytes()
    assert parse_packed(data, NativePacker())
    assert outcome(data, NativePacker()) == outcome(data, None)


@pytest.mark.parametrize("ids", [[], [1], [0, 2, 9]])
def test_a_packed_vocabulary_loses_tokens_as_a_dict_does(ids):
    packed = without(PackedVocab(NativePacker().tokens(b"\xffa\xffbc\xffd")), ids)
    plain = without({"a": 0, "bc": 1, "d": 2}, ids)
    assert (dict(packed), len(packed), id_limit(packed)) == (plain, len(plain), id_limit(plain))
    assert [packed.get(token) for token in ("a", "bc", "e", "\ud800")] == [
        *map(plain.get, ("a", "bc")),
        None,
        None,
    ]


@pytest.mark.parametrize("count", [0, 1, 999, 1000, 1001, 2000, 12345])
def test_counting(count):
    assert counting(count) == ",".join(map(str, range(count))).encode()
