"""What the reader of tokenizer.json makes of odd, unsupported and damaged documents."""

import copy
import random
from contextlib import suppress

import pytest
from support import small

from piecework import PieceworkError
from piecework.errors import FormatError, UnsupportedError

TEMPLATE = {
    "type": "TemplateProcessing",
    "single": [{"SpecialToken": {"id": "go", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
    "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
    "special_tokens": {"go": {"id": "go", "ids": [1, 2], "tokens": ["a", "b"]}},
}


@pytest.fixture
def document():
    return small.document(small.byte_bpe(random.Random(0), "the cat sat on the mat", 8))


def test_saved_padding_truncation_and_dropout_change_no_count(document):
    expected = small.of_document(document)
    document["truncation"] = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
    document["padding"] = {"strategy": {"Fixed": 64}, "pad_id": 0}
    document["model"]["dropout"] = 1.0
    assert small.of_document(document).encode("the cat sat") == expected.encode("the cat sat")


def test_merges_as_strings_and_a_missing_type_are_the_same_tokenizer(document):
    expected = small.of_document(document).fingerprint
    document["model"]["merges"] = [" ".join(pair) for pair in document["model"]["merges"]]
    del document["model"]["type"]
    assert small.of_document(document).fingerprint == expected


@pytest.mark.parametrize("twice", [False, True])
def test_a_template_in_a_sequence(document, kernel, twice):
    template = TEMPLATE | {"single": TEMPLATE["single"] * (1 + twice)}
    document["post_processor"] = {"type": "Sequence", "processors": [small.BYTE_LEVEL, template]}
    tok, expected = small.of_document(document), small.reference_of(document).encode("a cat")
    assert tok.encode("a cat", add_special=True) == expected.ids
    assert [(piece.start, piece.end) for piece in tok.pieces("a cat", add_special=True)] == expected.offsets


def test_trimming_never_loses_a_character_to_an_invented_space(document):
    document["model"]["vocab"]["Ġz"] = size = len(document["model"]["vocab"])
    document["model"]["merges"].append(["Ġ", "z"])
    document["added_tokens"] = [small.added_token("<s>", size + 1)]
    document["pre_tokenizer"] = document["post_processor"] = small.BYTE_LEVEL | {"add_prefix_space": True}
    assert [(p.start, p.end) for p in small.of_document(document).pieces("<s>z z")] == [
        (0, 3),
        (3, 4),
        (5, 6),
    ]


@pytest.mark.parametrize("part", ["normalizer", "pre_tokenizer", "post_processor", "decoder", "model"])
def test_an_unsupported_component_is_named(document, part):
    with pytest.raises(UnsupportedError, match=rf"test\.json: {part}: .*'Frobnicate'"):
        small.of_document(document | {part: {"type": "Frobnicate"}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"merges": [["a", "zebra"]]}, "merge 1 .*'zebra'"),
        ({"merges": ["a b c"]}, "'a b c' as merge 1"),
        ({"vocab": {"a": -1}}, "'a' has the ID -1"),
        ({"vocab": {"a": 2**40}}, "from 0 to 2,097,150"),
        ({"vocab": {"a": 0, "b": 0}}, "share the ID 0"),
        ({"vocab": {"\ud800": 0}}, "not valid Unicode"),
        ({"ignore_merges": "yes"}, "ignore_merges='yes', which must be true or false"),
    ],
)
def test_a_malformed_model_names_the_place(document, change, message):
    with pytest.raises(FormatError, match=rf"test\.json: model.*{message}"):
        small.of_document(document | {"model": document["model"] | change})


def places(value):
    for key in list(value)[:12] if isinstance(value, dict) else range(min(len(value), 3)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_no_wrong_value_anywhere_causes_an_unexpected_failure(document, monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")
    split = {"type": "Split", "pattern": {"Regex": "a+"}, "behavior": "Isolated", "invert": False}
    document |= {
        "post_processor": TEMPLATE,
        "normalizer": {"type": "NFC"},
        "added_tokens": [small.added_token("<>")],
    }
    document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split, small.BYTE_LEVEL]}
    document = copy.deepcopy(document)
    loaded = tried = 0
    for holder, key in places(document):
        right = holder[key]
        for holder[key] in (None, -1, 2**70, 0.5, "", "(", "\ud800", [], [[]], {}, True):
            tried += 1
            with suppress(PieceworkError):
                tok = small.of_document(document)
                tok.decode(piece.id for piece in tok.pieces("a cat<>", add_special=True))
                loaded += 1
        holder[key] = right
    assert 0 < loaded < tried / 2
