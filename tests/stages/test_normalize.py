"""Normalizers against their references, their alignments, and the cap on growth."""

import base64
import itertools
import random
from dataclasses import replace

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from support import small
from support.charsmaps import charsmap
from support.data import vocab_file
from support.pipelines import ITEMS
from tokenizers import Regex, normalizers

from piecework.errors import LimitError
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    GraphemeCharsmap,
    MapChars,
    Prepend,
    Replace,
    SentencePieceText,
    SpellBytes,
    Strip,
    UnicodeForm,
)
from piecework.stages.fragment import Fragment
from piecework.stages.normalize import normalize

MODELS = ["t5-small/spiece.model", "xlm-roberta-base/sentencepiece.bpe.model", "mistral-v1/tokenizer.model"]
PROTECTED = ("ﬁx", "ﬁ", "a  b", " ²")
AWKWARD = [*ITEMS, *PROTECTED, *"\0\x7f\xa0¨\u3000\u200b\ufeff\u0600ﷺ™ｶﾞ\u11a8", "\u0915\u094d", "😀\u200d"]


def model_of(name):
    return sentencepiece_model_pb2.ModelProto.FromString(vocab_file(name).read_bytes())


def aligned(step, text):
    result = normalize([step], Fragment(text))
    return [(char, *result.origin(at, at + 1)) for at, char in enumerate(result.text)]


@pytest.mark.parametrize("name", MODELS)
def test_sentencepiece_text_is_sentencepieces(name):
    model, rng = model_of(name), random.Random(name)
    del model.pieces[300:]
    model.pieces.extend(model.SentencePiece(piece=symbol, type="USER_DEFINED") for symbol in PROTECTED)
    rules = model.normalizer_spec
    base = SentencePieceText(base64.b64encode(rules.precompiled_charsmap).decode(), PROTECTED)
    for squeeze, dummy, space in itertools.product([False, True], ["before", "after", "none"], "▁ "):
        rules.remove_extra_whitespaces, rules.escape_whitespaces = squeeze, space != " "
        rules.add_dummy_prefix = dummy != "none"
        model.trainer_spec.treat_whitespace_as_suffix = dummy == "after"
        reference = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
        step = replace(base, squeeze_spaces=squeeze, dummy_space=dummy, space=space)
        for _ in range(200):
            text = small.random_text(rng, AWKWARD, rng.choice([2, 10]))
            assert normalize([step], Fragment(text)).text == reference.normalize(text), ascii(text)


def test_a_charsmap_by_grapheme_is_tokenizers():
    table, rng = model_of(MODELS[0]).normalizer_spec.precompiled_charsmap, random.Random(0)
    step, reference = GraphemeCharsmap(base64.b64encode(table).decode()), normalizers.Precompiled(table)
    for _ in range(2000):
        text = small.random_text(rng, AWKWARD, 10)
        assert normalize([step], Fragment(text)).text == reference.normalize_str(text), ascii(text)


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        (MapChars("lowercase"), "İx", [("i", 0, 1), ("\u0307", 0, 1), ("x", 1, 2)]),
        (Strip(), " a ", [("a", 1, 2)]),
        (Prepend("▁"), "a", [("▁", 0, 1), ("a", 0, 1)]),
        (Prepend("▁"), "", []),
        (Replace(Pattern("a+"), "x"), "aab", [("x", 0, 2), ("b", 2, 3)]),
        (GraphemeCharsmap(charsmap({"\x01": ""})), "\x01ab", [("a", 1, 2), ("b", 2, 3)]),
        (
            SentencePieceText(squeeze_spaces=True),
            " a  b ",
            [("▁", 1, 2), ("a", 1, 2), ("▁", 2, 3), ("b", 4, 5)],
        ),
        (SentencePieceText(dummy_space="after"), "a", [("a", 0, 1), ("▁", 0, 1)]),
    ],
)
def test_each_character_knows_its_origin(step, text, expected):
    assert aligned(step, text) == expected


@pytest.mark.parametrize("pattern", ["^", "$", "a*", r"\b", ""])
def test_replacing_empty_matches(pattern):
    reference = normalizers.Replace(Regex(pattern), "_")
    for text in ["", "a", "ba ab", "a\nb\n"]:
        assert normalize([Replace(Pattern(pattern), "_")], Fragment(text)).text == reference.normalize_str(
            text
        )


@pytest.mark.parametrize(
    "steps",
    [
        [Replace(Pattern("é", "literal"), "éé")] * 200,
        [Replace(Pattern("."), "x" * 10**7)],
        [SpellBytes()] * 200,
        [Prepend("x" * 1000)] * 200,
        [GraphemeCharsmap(charsmap({"é": "é" * 500}))],
        [SentencePieceText(charsmap({"é": "é" * 500}))],
    ],
)
def test_runaway_growth_is_an_error(steps):
    with pytest.raises(LimitError, match="normalizers grow 1,000 characters past 65,024"):
        normalize(steps, Fragment("é" * 1000))


def test_the_most_that_real_steps_grow_a_text_is_allowed():
    assert len(normalize([UnicodeForm("NFKD"), SpellBytes()], Fragment("ﷺ" * 1000)).text) == 33_000
