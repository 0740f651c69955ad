"""What the reader of tokenizer.json makes of odd, unsupported and damaged documents."""

import copy
import json
import random
from contextlib import suppress

import pytest
from support import pipelines, small

from piecework import PieceworkError
from piecework.errors import FormatError, UnsupportedError
from piecework.formats.tokenizer_json import read_tokenizer_json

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


def unigram(*entries, **options):
    return {"model": {"type": "Unigram", "vocab": list(entries), **options}}


def template(**changes):
    return {"post_processor": TEMPLATE | changes}


METASPACE = {"type": "Metaspace", "replacement": "▁"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (unigram(["a", float("nan")]), "model: 'a' has the score nan"),
        (unigram(["a", float("-inf")]), "model: 'a' has the score -inf"),
        (unigram(["a", 10**400]), "model: 'a' has the score 1000"),
        (unigram(["a", 0.0], ["b"]), r"model has \['b'\] as vocab\[1\]"),
        (unigram(["a", 0.0], unk_id=1), "model has unk_id=1, but only 1 tokens"),
        ({"model": {"vocab": {}, "max_input_chars_per_word": -1}}, "model has max_input_chars_per_word=-1"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAA"}}, "normalizer: the charsmap"),
        ({"normalizer": {"normalizers": [{"what": 1}]}}, r"normalizer\.normalizers\[0\] has no 'type'"),
        ({"pre_tokenizer": {"type": "FixedLength", "length": 0}}, "pre_tokenizer has length=0"),
        ({"pre_tokenizer": METASPACE | {"replacement": "ab"}}, "pre_tokenizer has replacement='ab'"),
        ({"decoder": METASPACE | {"prepend_scheme": "often"}}, "decoder has prepend_scheme='often'"),
        (template(single=TEMPLATE["single"] * 400), "post_processor frames a text with more than 1,024"),
        (template(single=[{"Sequence": {"id": "C"}}]), "post_processor.single.* names the text 'C'"),
    ],
)
def test_a_malformed_part_names_the_place(document, change, message):
    with pytest.raises(FormatError, match=rf"test\.json: {message}"):
        read_tokenizer_json(document | change, "test.json")


def test_a_chain_of_templates_that_tokenizers_cannot_run_is_refused(document):
    single = TEMPLATE | {"pair": TEMPLATE["single"] + TEMPLATE["pair"]}
    with pytest.raises(UnsupportedError, match=r"processors\[1\]: .*a template after another"):
        small.of_document(document | {"post_processor": {"type": "Sequence", "processors": [single] * 2}})


BERT = {"clean_text": True, "handle_chinese_chars": False, "strip_accents": None, "lowercase": True}
MARKERS = {"cls": ["a", 1], "sep": ["b", 2]}


@pytest.mark.parametrize(
    "old",
    [
        {"normalizer": BERT},
        {"normalizer": BERT | {"type": "Bert"}},
        {"normalizer": {"normalizers": [{"strip_left": True, "strip_right": False}, {"prepend": "_"}]}},
        {"pre_tokenizer": METASPACE | {"add_prefix_space": True, "str_rep": "▁"}},
        {"decoder": {"suffix": "</w>"}},
        {"decoder": {"prefix": "##", "cleanup": False}},
        {"decoder": {"type": "Sequence", "decoders": []}},
        {"post_processor": MARKERS},
        {"post_processor": MARKERS | {"type": "RobertaProcessing"}},
        {"post_processor": MARKERS | {"trim_offsets": True, "add_prefix_space": False}},
        {"post_processor": {key: value for key, value in TEMPLATE.items() if key != "type"}},
    ],
)
def test_an_old_spelling_means_what_tokenizers_rewrites_it_to(document, old):
    rewritten = json.loads(small.reference_of(document | old).to_str()) | {"model": document["model"]}
    assert read_tokenizer_json(document | old, "old") == read_tokenizer_json(rewritten, "new")


def test_an_old_metaspace_without_a_prefix(document):
    spec = read_tokenizer_json(document | {"pre_tokenizer": METASPACE | {"add_prefix_space": False}}, "old")
    assert spec.splitters[0].prepend == "never"


def test_scores_are_read_to_the_same_bit_as_in_tokenizers():
    rng = random.Random(0)
    scores = [-rng.random() * 10 ** rng.randint(-12, 20) for _ in range(2000)] + [0.0, -3, 2.5]
    document = unigram(*([str(id), score] for id, score in enumerate(scores)))
    expected = [score for _, score in json.loads(small.reference_of(document).to_str())["model"]["vocab"]]
    model = read_tokenizer_json(document, "test.json").model
    assert list(model.scores) == expected != scores
    assert model.unknown_score == min(expected) - 10


def test_a_token_listed_twice_has_its_last_id_and_added_tokens_follow_the_list():
    document = unigram(["?", 0.0], ["a", -1.0], ["a", -2.0], ["?", 0.0], unk_id=0)
    document["added_tokens"] = [small.added_token("b")]
    assert small.of_document(document).encode("abz") == small.reference_of(document).encode("abz").ids


@pytest.mark.parametrize(("pad_id", "role"), [(3, 3), (9999, None)])
def test_the_padding_token_is_noted(document, pad_id, role):
    assert read_tokenizer_json(document | {"padding": {"pad_id": pad_id}}, "test.json").roles.pad == role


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
    loaded, tried = damage_everywhere(document)
    assert 0 < loaded < tried / 2


@pytest.mark.parametrize("model", pipelines.MODELS[1:])
def test_nor_does_one_in_any_other_family(model, monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")
    loaded, tried = damage_everywhere(pipelines.random_document(random.Random(model), model))
    assert 0 < loaded < tried / 2


def damage_everywhere(document):
    """How many of the damaged documents still work, and how many there were."""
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
    return loaded, tried
