"""The grapheme automaton against tokenizers, and against `regex` where tokenizers shows nothing."""

import base64
import random

import pytest
import regex
from support.charsmaps import charsmap
from tokenizers import normalizers

from piecework.spec.steps import GraphemeCharsmap
from piecework.stages.fragment import Fragment
from piecework.stages.normalize import normalize
from piecework.unicode import graphemes

SETTLED = "a \r\n\x01\u0600\u0903\u0301\u094d\u200c\u0915©😀\u1100\u1161\u11a8가각\u200d🇫🇷"


def test_boundaries_are_those_that_tokenizers_finds():
    """A rule for a character swallows the mark after it only where that character starts a grapheme."""
    rng = random.Random(0)
    edges = [chr(point) for spans, _ in graphemes.classes() for a, b in spans[:40] for point in (a, b - 1, b)]
    table = charsmap(dict.fromkeys(SETTLED, "?"))
    reference, step = normalizers.Precompiled(base64.b64decode(table)), GraphemeCharsmap(table)
    for _ in range(10_000):
        pool = [*rng.sample(SETTLED, 4), rng.choice(edges), "\u200d", "\u094d"]
        text = "".join(rng.choices(pool, k=rng.randint(1, 6))) + "\u0301"
        assert normalize([step], Fragment(text)).text == reference.normalize_str(text), ascii(text)


@pytest.mark.parametrize(
    "text", ["🇫🇷🇫🇷🇫", "👩‍👩‍👧x", "😀\u0301\u200d😀😀", "\r\n\n\r", "क्षि क", "각각ᄀ가", ""]
)
def test_long_graphemes(text):
    assert [text[start:end] for start, end in graphemes.spans(text)] == regex.findall(r"\X", text)


def test_the_automaton_fits_a_kernel():
    table, classes = graphemes.transitions(), {0, *(number for _, number in graphemes.classes())}
    assert max(classes) < 32
    assert all(len(row) == len(classes) and max(row)[0] < len(table) for row in table)
