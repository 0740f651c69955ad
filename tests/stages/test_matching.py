"""Unusual patterns mean what they mean to their own reference."""

import random

import pytest
import tiktoken
from support import small
from tokenizers import Regex, pre_tokenizers

from piecework import PieceworkError
from piecework.spec.patterns import Pattern
from piecework.spec.steps import PatternSplit
from piecework.stages import matching
from piecework.stages.fragment import Fragment
from piecework.stages.split import split

ITEMS = [*"ab1 \n\r-|~_ßſKĸ²٣。ⒶⅧ漢é\x1c\x85\xa0\u200d\u0301\u1c89\ua7ce\u0295\U000323b0", "ss", "12345"]
SHARED = [
    *[r"\p{N}{1,3}+", r"(?:a|1){2}+", r"[ab1]{2}?1", r"\d{1,2}?", r"\s+", r"\S+", r"[^\s1]+", r"\w+", r"\W"],
    *[
        r"[\w-]+",
        r"[^\w\s]+",
        r"^.",
        r".$",
        r"\s+$",
        r".\z",
        r"(?i)ss|k",
        r"(?m).$",
        r"(?m:a.)",
        r"\b.",
        r".\B",
    ],
    *[
        r"\p{L}+",
        r"\P{L}",
        r"\p{Ll}",
        r"\p{Han}+",
        r"[\x{4e00}-\x{9fff}]",
        r"[a|~]+",
        r"[$^]|b++",
        r"[\p{L}&&[^a]]",
    ],
    *[
        r"(?<=a)b",
        r"\h+",
        r"[!-/:-@\[-`{-~]+",
        r"\p{Latin}+",
        r"[\x{800}-\x{3FFFF}]+",
        r"\p{Lo}",
    ],
    *[f"[[:{name}:]]+" for name in ["alpha", "^alpha", "alnum", "digit", "word", "upper", "lower", "punct"]],
    *[f"[[:{name}:]]+" for name in ["space", "blank", "cntrl", "print", "graph"]],
    *[r"\N+", r"(?-m:.$)", r"(?m:a)|.$"],
]


def words(pattern, text):
    return [word.text for word in split([PatternSplit(pattern, "removed", invert=True)], Fragment(text))]


def texts():
    rng = random.Random(7)
    return [small.random_text(rng, ITEMS, 8) for _ in range(300)]


@pytest.mark.parametrize(
    "source", [*SHARED, r"a*", r"|a", r"|ab|b", r"1|(?=a)|ab", r".\Z", r"(?i)\p{Lu}+", r"(?i)\P{Lu}"]
)
def test_the_tokenizers_dialect(source):
    reference = pre_tokenizers.Split(Regex(source), "removed", invert=True)
    for text in texts():
        assert words(Pattern(source), text) == [word for word, _ in reference.pre_tokenize_str(text)], text


@pytest.mark.parametrize("source", SHARED)
def test_the_tiktoken_dialect(source):
    expected = {text: words(Pattern(source, "tiktoken"), text) for text in texts()}
    tokens = dict.fromkeys(
        [*(bytes([b]) for b in range(256)), *(w.encode() for row in expected.values() for w in row)]
    )
    ranks = {token: rank for rank, token in enumerate(tokens)}
    reference = tiktoken.Encoding("small", pat_str=source, mergeable_ranks=ranks, special_tokens={})
    for text, row in expected.items():
        assert reference.encode(text) == [ranks[word.encode()] for word in row], text


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(matching, "BASE_SECONDS", 0.05)
    with pytest.raises(PieceworkError, match="backtracks too much"):
        words(Pattern(r"(a|aa)+$"), "a" * 80 + "b")


@pytest.mark.parametrize("source", ["(", "[a", r"\p{Nonsense}", "(" * 5000, "a" * 100_001], ids=range(5))
def test_a_bad_pattern_is_an_expected_failure(source):
    with pytest.raises(PieceworkError, match="pattern"):
        matching.compiled(Pattern(source))


@pytest.mark.parametrize(
    "source", ["(?:(?:a{1000}){1000}){5}", "a{999}{999}", "(a{999}[)]){999}", "(a{999})+{999}"]
)
def test_repeats_that_would_fill_the_memory_are_refused(source):
    with pytest.raises(PieceworkError, match="repeats are written out"):
        matching.compiled(Pattern(source))
    assert words(Pattern("(?:a{100}){2,90000}"), "a" * 250) == ["a" * 200]
