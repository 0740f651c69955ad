"""Traps that no real file in the table sets: flags, patterns and oddities, each built into a small tokenizer.

Its merges are learned from the test texts with no splitting, so a cut in the wrong place changes the IDs.
"""

import base64
import json

import pytest
import tokenizers
from fetch_data import byte_alphabet
from hypothesis import given, settings
from support.references import Tiktoken, Tokenizers, repaired

import piecework
from conformance import strategies
from conformance.checks import check_encoding, check_pieces
from conformance.traps import TRAPS, around

OWN_TEXTS = [
    *around("<x>"),
    *("<x>y <x>yz a<x>y <x>y_", "<x>   a   <x>", "<é> <e\u0301> <e\u0301>\u0301", "café"),
    *("ss ß SS", "a²b a\u200db a_b", "ab\ncd\n", "ab cd", "abba bbb", "xyzzy xyzzyx"),
]
TEXTS = [*(text for group in TRAPS.values() for text in group), *OWN_TEXTS]


@pytest.fixture(scope="module")
def base():
    """A byte-level tokenizer.json, as text."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=1200, initial_alphabet=list(byte_alphabet()), max_token_length=12, show_progress=False
    )
    tokenizer.train_from_iterator(map(repaired, TEXTS), trainer)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    return tokenizer.to_str()


def added(*tokens, gap=0, normalizer=None):
    """Each token is its text, then the names of its flags."""

    def edit(file):
        file["normalizer"] = normalizer and {"type": normalizer}
        for id, (text, *flags) in enumerate(tokens, len(file["model"]["vocab"]) + gap):
            names = ("single_word", "lstrip", "rstrip", "normalized", "special")
            file["added_tokens"].append({"id": id, "content": text} | {name: name in flags for name in names})

    return edit


def split(pattern):
    def edit(file):
        cut = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        spell = file["pre_tokenizer"] | {"use_regex": False}
        file["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [cut, spell]}

    return edit


def unreachable_word(*, ignore_merges):
    def edit(file):
        file["model"]["vocab"]["Ġxyzzyx"] = len(file["model"]["vocab"])
        file["model"]["ignore_merges"] = ignore_merges

    return edit


def without_byte(**model):
    def edit(file):
        vocab, merges = file["model"]["vocab"], file["model"]["merges"]
        vocab["<unk>"] = vocab.pop("b")
        file["model"].update(model, merges=[pair for pair in merges if "b" not in pair])

    return edit


def merges_as_strings(file):
    file["model"]["merges"] = [" ".join(pair) for pair in file["model"]["merges"]]


def merges_repeated(file):
    file["model"]["merges"] += file["model"]["merges"][:40]


def padded_and_truncated(file):
    file["truncation"] = {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0}
    file["padding"] = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": None}
    file["padding"] |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "!"}


def prefix_space(file):
    added(("<x>", "special"))(file)
    file["pre_tokenizer"]["add_prefix_space"] = True


EDITS = {
    "lstrip": added(("<x>", "lstrip")),
    "rstrip": added(("<x>", "rstrip", "special")),
    "rstrip before a whitespace token": added(("<x>", "rstrip"), ("  ",)),
    "single_word": added(("<x>", "single_word")),
    "single_word gets no shorter retry": added(("<x>y", "single_word"), ("<x>",)),
    "leftmost then longest": added(("<x>",), ("<x>y",), ("x>yz",)),
    "an unparsed special token hides a shorter one": added(("<x>y", "special"), ("<x>",)),
    "raw tokens come before normalized ones": added(("a<x>", "normalized"), ("<x>y",)),
    "normalized tokens are normalized": added(("<e\u0301>", "normalized"), ("<x>",), normalizer="NFC"),
    "raw tokens are not": added(("<e\u0301>",), ("<x>", "normalized", "special"), normalizer="NFC"),
    "a gap before an added ID": added(("<x>",), ("<x>y", "special"), gap=7),
    "a prefix space after each added token": prefix_space,
    "ignore_merges on": unreachable_word(ignore_merges=True),
    "ignore_merges off": unreachable_word(ignore_merges=False),
    "a missing byte is dropped": without_byte(),
    "a missing byte is unknown": without_byte(unk_token="<unk>"),
    "unknowns fuse": without_byte(unk_token="<unk>", fuse_unk=True),
    "merges as strings": merges_as_strings,
    "a repeated merge takes its last rank": merges_repeated,
    "no model type": lambda file: file["model"].pop("type"),
    "saved padding and truncation": padded_and_truncated,
}

# The two libraries read each of these differently.
PATTERNS = [r"\p{N}{1,3}+|\p{L}++|\s", r"\p{L}+$|^\s+|[\s\S]", r"\w+|\s+", r"(?i:ss|'s)|[\s\S]"]
EDITS |= {f"split by {pattern}": split(pattern) for pattern in PATTERNS}


def check(tokenizer, reference, full):
    check_encoding(tokenizer, reference, TEXTS)
    check_pieces(tokenizer, reference, OWN_TEXTS)
    if full:

        @settings(max_examples=200)
        @given(strategies.texts(list(reference.added)))
        def agrees(text):
            check_encoding(tokenizer, reference, [text])

        agrees()


def edited(base, edit, folder):
    file = json.loads(base)
    edit(file)
    (folder / "tokenizer.json").write_text(json.dumps(file))
    return folder / "tokenizer.json"


@pytest.mark.parametrize("name", EDITS)
def test_tokenizer_json(base, name, kernel, full, tmp_path):
    path = edited(base, EDITS[name], tmp_path)
    check(piecework.load(path), Tokenizers(path), full)


def test_an_added_token_decodes_whole_where_the_reference_corrupts_it(base, kernel, tmp_path):
    path = edited(base, added(("<café>",)), tmp_path)
    reference = Tokenizers(path)
    ids = reference.encode("<café>")
    assert reference.decode(ids) == "<caf\ufffd>"
    assert piecework.load(path).decode(ids) == "<café>"


def test_a_composed_character_spans_the_mark_that_the_reference_loses(base, kernel, tmp_path):
    path = edited(base, added(normalizer="NFC"), tmp_path)
    assert tokenizers.Tokenizer.from_file(str(path)).encode("e\u0301").offsets[-1] == (0, 1)
    assert {(piece.start, piece.end) for piece in piecework.load(path).pieces("e\u0301")} == {(0, 2)}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_rank_file(base, pattern, kernel, full, tmp_path):
    byte_of = byte_alphabet()
    spelled = [*json.loads(base)["model"]["vocab"], "xyzzyx"]  # no merges lead to the last
    tokens = [bytes(map(byte_of.get, token)) for token in spelled]
    path = tmp_path / "ranks.tiktoken"
    path.write_bytes(
        b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    )
    check(piecework.load(path, pattern=pattern), Tiktoken(path, pattern, {}), full)
