import base64
import json

import pytest
from conformance.checks import check_encoding
from support.references import Tekken

import piecework
from piecework.errors import FormatError
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.spec import Roles


def document():
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc", b"abcd"]
    return {
        "config": {
            "pattern": r"[a-z]+| ",
            "default_vocab_size": 263,
            "default_num_special_tokens": 5,
            "version": "v11",
        },
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for rank, token in enumerate(tokens)
        ],
        "special_tokens": [
            {"rank": rank, "token_str": text, "is_control": True}
            for rank, text in enumerate(["<unk>", "<s>", "</s>", "<pad>"])
        ],
    }


def read(value, **options):
    return read_files([File("some.json", json.dumps(value, **options).encode())], pattern=None, encoding=None)


def test_the_vocabulary_is_cut_and_shifted_as_in_mistral_common(tmp_path):
    (tmp_path / "tekken.json").write_text(json.dumps(document()))
    tokenizer, reference = piecework.load(tmp_path), Tekken(tmp_path / "tekken.json")
    assert (tokenizer.vocab_size, tokenizer.encode("abcd")) == (263, [262, 105])
    assert tokenizer.special_tokens == reference.special
    check_encoding(tokenizer, reference, ["abcd ab, c", "a</s>b<SPECIAL_4>"])


def test_its_parts_may_be_in_any_order():
    spec, name = read(dict(reversed(document().items())))
    assert (spec, name, spec.roles) == (read(document())[0], "tekken.json", Roles(1, 2, 3))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["config", "default_vocab_size"], 10**15, "config has default_vocab_size=1000000000000000"),
        (["config", "default_vocab_size"], 100, "allow 261 to 264"),
        (["config", "default_num_special_tokens"], 10**15, "config has default_num_special_tokens"),
        (["config", "pattern"], None, "config has no 'pattern'"),
        (["special_tokens"], None, "version 'v11' must list"),
        (["special_tokens", 2, "token_str"], "<s>", "'<s>' at rank 1, which is empty or repeated"),
        (["special_tokens", 2, "rank"], 9, r"special_tokens\[2\] has rank=9"),
        (["vocab", 7], 7, r"vocab\[7\] must be an object"),
        (["vocab", 7, "rank"], -1, r"vocab\[7\] has rank=-1"),
        (["vocab", 7, "token_bytes"], "YQ==", r"vocab\[7\] must be the byte 0x07"),
        (["vocab", 257, "token_bytes"], "é!", r"vocab\[257\] .* not base64"),
        (["vocab", 257, "token_bytes"], "YWI=", r"vocab\[257\] .* repeated"),
    ],
)
def test_a_fault_is_named_with_its_place(path, value, message):
    holder = damaged = document()
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    with pytest.raises(FormatError, match=rf"^some\.json.*{message}"):
        read(damaged)
