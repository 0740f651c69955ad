"""Splitters where random pipelines seldom reach: the "first" scheme, and the cap on growth."""

import itertools

import pytest
from support import small
from support.charsmaps import charsmap

from piecework.errors import LimitError
from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.spec.steps import FixedLength, SpellBytes
from piecework.stages.fragment import Fragment
from piecework.stages.pipeline import Pipeline
from piecework.stages.split import split

RULES = {"\x01": "", "ﬃ": "ffi", "a\u0301": "á", "é": "e\u0301"}
NORMALIZERS = {
    **{kind: {"type": kind} for kind in ("NFC", "NFD", "NFKC", "NFKD", "Nmt", "ByteLevel", "StripAccents")},
    "charsmap": {"type": "Precompiled", "precompiled_charsmap": charsmap(RULES)},
    "strip": {"type": "Strip", "strip_left": True, "strip_right": True},
    "prepend": {"type": "Prepend", "prepend": "xy"},
    "replace": {"type": "Replace", "pattern": {"Regex": "a+"}, "content": "xy"},
}


@pytest.mark.parametrize(
    "names", [*zip(NORMALIZERS), *((a, b) for a in ("prepend", "NFKD") for b in NORMALIZERS)]
)
def test_the_first_word_is_the_one_that_tokenizers_takes_for_first(names):
    first = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    document = {
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
        "normalizer": {"type": "Sequence", "normalizers": [NORMALIZERS[name] for name in names]},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "FixedLength", "length": 1}, first]},
    }
    pipeline = Pipeline(read_tokenizer_json(document, "test.json"))
    reference = small.reference_of(document | {"model": {"type": "BPE", "vocab": {"▁": 0}, "merges": []}})
    for text in map("".join, itertools.product("a \x01ﬃé각\u0301\u0323", repeat=3)):
        words = [word.text for word in pipeline.words(text, False, pipeline.spec.splitters)]
        assert "".join(words).count("▁") == len(reference.encode(text).ids), ascii(text)


def test_runaway_growth_is_an_error():
    with pytest.raises(LimitError, match="pre-tokenizers grow 10 characters past 1,664"):
        split([SpellBytes(), FixedLength(1)] * 100, Fragment("é" * 10))
