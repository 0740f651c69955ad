import random

import pytest
from support.graphemes import HARD, edges
from support.small import random_text

import piecework
from piecework import PieceworkError
from piecework.text.truncate import KEEPS, kept_ends, truncate

PROSE = "A tokenizer reads the unbelievable, then counts it twice. "


@pytest.mark.parametrize("keep", KEEPS)
def test_random_texts(real, keep):
    rng = random.Random(keep)
    for _ in range(25):
        text = random_text(rng, HARD, 25)
        options = {"add_special": rng.random() < 0.3, "parse_special": rng.random() < 0.3}
        budget, cuts = rng.randint(3, 25), edges(text)

        def fits(part, options=options, budget=budget):
            return real.count(part, **options) <= budget

        try:
            head, tail = kept_ends(real, text, budget, keep, **options)
        except PieceworkError:
            assert keep == "end" or not fits(text[: cuts[1]])
            assert keep == "start" or not fits(text[cuts[-2] :])
            continue
        result = real.truncate(text, budget, keep=keep, **options)
        assert result == text[:head] + text[tail:]
        assert {head, tail} <= set(cuts)
        assert fits(result)
        assert (result == text) == fits(text)
        if result != text:
            assert {"start": tail == len(text), "end": head == 0, "both": True}[keep]
            assert keep == "end" or not fits(text[: cuts[cuts.index(head) + 1]] + text[tail:])
            assert keep != "end" or not fits(text[cuts[cuts.index(tail) - 1] :])


def test_prose_gets_the_longest_cut_of_all(gpt2):
    text = PROSE * 2
    for budget in range(1, 20):
        starts, ends = [text[:at] for at in range(len(text))], [text[-at:] for at in range(1, len(text))]
        for keep, parts in {"start": starts, "end": ends}.items():
            longest = max((part for part in parts if gpt2.count(part) <= budget), key=len)
            assert gpt2.truncate(text, budget, keep=keep) == longest


def test_a_count_that_falls_again(gpt2, bert):
    assert gpt2.truncate(" unbelievable news", 1) == " unbelievable"
    assert gpt2.truncate("<|endoftext|> and more", 1, parse_special=True) == "<|endoftext|>"
    unknown_words = " ".join(["qz7" * 50] * 4)
    assert bert.truncate(unknown_words, 4) == bert.truncate(unknown_words, 4, keep="end") == unknown_words


@pytest.mark.parametrize(
    ("text", "budget", "expected"),
    [
        ("0123456789", 4, "0189"),
        ("0123456789", 5, "01289"),
        ("0123456789", 1, "0"),
        ("😀123456789", 6, "😀89"),
        ("012345678😀", 6, "01😀"),
        ("😀123456789", 3, "789"),
        ("😀1234567😀", 6, "😀12"),
    ],
)
def test_both_ends_share_the_budget(by_byte, text, budget, expected):
    assert by_byte.truncate(text, budget, keep="both") == expected


def test_both_ends_of_prose_are_even(gpt2):
    assert gpt2.truncate("one two three four five six", 4, keep="both") == "one two five six"


def test_flags_pair_up_from_the_start_of_their_run(by_byte):
    assert by_byte.truncate("🇩🇪" * 50_000, 20, keep="end") == "🇩🇪" * 2
    assert by_byte.truncate("🇩🇪" * 50_000 + "🇫", 19, keep="end") == "🇩🇪🇫"


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("filler", [PROSE, "a", " ", "語", "🇩🇪", "\u0301", "👩\u200d"])
def test_the_work_depends_on_the_budget_and_not_on_the_text(gpt2, metered, keep, filler):
    work = []
    for repeats in (50_000, 500_000):
        encoder = metered(gpt2)
        truncate(encoder, f"Start {filler * (repeats // len(filler))} end", 500, keep, False, False)
        work.append(encoder.characters)
    assert work[0] == work[1] < 500 * (300 if keep == "both" else 100)


def test_text_without_tokens_costs_in_proportion_to_what_is_kept(bert, metered):
    encoder = metered(bert)
    kept = truncate(encoder, "a" + " " * 10_000 + "b " * 500_000, 3, "start", False, False)
    assert kept == "a" + " " * 10_000 + "b b "
    assert encoder.characters < 10 * len(kept)


def test_framing_counts():
    assert piecework.load("byt5").truncate("abcdef", 3, add_special=True) == "ab"
    with pytest.raises(PieceworkError, match="framing takes 1; use 2 or more"):
        piecework.load("byt5").truncate("abcdef", 1, add_special=True)


@pytest.mark.parametrize(
    ("text", "budget", "keep", "message"),
    [
        ("😀a", 3, "start", "'😀' at the start takes 4 tokens; use 4 or more"),
        ("ae\u0301", 2, "end", "at the end takes 3 tokens"),
        ("😀😀", 3, "both", "too small for one character"),
        pytest.param("a" + "\u0301" * 9999, 50, "start", "over 256 code points", id="giant"),
        ("a", 0, "start", "max_tokens=0 .* from 1 up"),
        ("a", 1.5, "start", "max_tokens=1.5"),
        ("a", None, "start", "max_tokens=None"),
        ("a", 1, "middle", "keep='middle'"),
    ],
)
def test_errors(by_byte, text, budget, keep, message):
    with pytest.raises(PieceworkError, match=message):
        by_byte.truncate(text, budget, keep=keep)
