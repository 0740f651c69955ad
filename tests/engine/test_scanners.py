"""Each scanner against its regex. Every expected word is made a token, so IDs show where text was cut."""

import random
from itertools import chain, product

import pytest
from support import small
from tokenizers import Regex, pre_tokenizers

from piecework.engine import usable_kernels
from piecework.spec import Spec, patterns
from piecework.spec.alphabet import ALPHABET, spell
from piecework.spec.models import RankBpe
from piecework.spec.steps import PatternSplit, SpellBytes
from piecework.stages import matching

ONE_OF_EACH = [*"aAsé漢1 \n\t'./\u0301"]
ITEMS = [
    *ONE_OF_EACH,
    *"tTlLvremdSÉǅʰſ٣²\r\x0b\x1c\x85\xa0\u2003\u3000!—😀𝐀𝐚𝟏\u093e\ufe0f\x00\x7f@[`{:\u1c89\ua7ce\u0295",
    *["'s", "'ll", "'Re", "'vE", "'ſ", "\r\n", "word", " Word", "XML"],
]
NATIVE = [name for name in usable_kernels() if name != "python"]


def texts():
    rng = random.Random(2)
    yield from map("".join, chain.from_iterable(product(ONE_OF_EACH, repeat=size) for size in (1, 2, 3, 4)))
    for _ in range(4000):
        yield small.random_text(rng, ITEMS, 60)
    for filler, size in product(["a", "A", " ", ".", "1", "\n", "漢", "a "], range(56, 68)):
        for _ in range(25):
            yield (filler * size).encode()[:size].decode(errors="ignore") + small.random_text(rng, ITEMS, 6)


@pytest.fixture(scope="module", params=patterns.NAMED)
def expected(request):
    pattern = patterns.NAMED[request.param]
    return pattern, {text: [text[a:b] for a, b in matching.find(pattern, text)] for text in texts()}


def test_the_python_stage_cuts_where_tokenizers_does(expected):
    pattern, words = expected
    # Oniguruma reads cl100k's possessive interval and `$` differently, so they are spelled out for it.
    split = pre_tokenizers.Split(
        Regex(pattern.source.replace("{1,3}+", "{1,3}").replace("$", r"\z")), "isolated"
    )
    for text, found in words.items():
        assert found == [word for word, _ in split.pre_tokenize_str(text)], text


@pytest.mark.parametrize("kernel", NATIVE, indirect=True)
def test_a_scanner_cuts_where_its_regex_does(expected, kernel):
    pattern, words = expected
    tokens = dict.fromkeys([*ALPHABET, *(spell(word.encode()) for row in words.values() for word in row)])
    vocab = {token: id for id, token in enumerate(tokens)}
    tok = small.of_spec(Spec(RankBpe(vocab), splitters=(PatternSplit(pattern), SpellBytes())))
    assert all(stage.native for stage in tok.info().stages)
    for (text, row), ids in zip(words.items(), tok.encode_batch(words).tolist(), strict=True):
        assert ids == [vocab[spell(word.encode())] for word in row], text
