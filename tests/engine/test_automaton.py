"""The automaton's kernel against `regex`, on texts long enough for its lanes."""

import random
from dataclasses import replace

import pytest
from support import small
from support.random_patterns import ITEMS, random_chain, random_source, tokenizer_of_words, words_by_regex

from piecework.engine import usable_kernels
from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from piecework.spec.alphabet import spell
from piecework.spec.patterns import LLAMA3, Pattern
from piecework.spec.steps import PatternSplit, Replace

NATIVE = [name for name in usable_kernels() if name != "python"]
FROM_THE_RIGHT = PatternSplit(Pattern(r"\d{1,3}(?=(?:\d{3})*+\b)"))


def is_native(tok):
    return all(stage.native for stage in tok.info().stages)


def check_words(steps, texts):
    """Returns whether the kernels did it all."""
    rows = [words_by_regex(steps, text) for text in texts]
    spec = tokenizer_of_words(steps, (word for row in rows for word in row))
    tok = small.of_spec(spec)
    for text, row, ids in zip(texts, rows, tok.encode_batch(texts).tolist(), strict=True):
        assert ids == [spec.model.vocab[spell(word.encode())] for word in row], (steps, text)
        assert [id for part in tok.encode_blocks(iter(text[:2000])) for id in part] == tok.encode(text[:2000])
    return is_native(tok)


@pytest.mark.parametrize("kernel", NATIVE, indirect=True)
def test_random_chains(kernel):
    native = 0
    for seed in range(first := 1000 + 50 * NATIVE.index(kernel), first + 50):
        steps = random_chain(rng := random.Random(seed))
        native += check_words(steps, ["".join(rng.choices(ITEMS, k=size)) for size in (1, 5, 40, 130, 700)])
    assert native > 42


@pytest.mark.parametrize("steps", dict.fromkeys(each.splitters for each in PRE_TOKENIZERS.values()))
def test_the_splitters_of_every_gguf_pre_tokenizer(steps):
    rng = random.Random(3)
    assert check_words(steps, [small.random_text(rng, ITEMS, 150) for _ in range(8)])


@pytest.mark.parametrize("size", [159, 160, 161, 767, 768, 769])
def test_runs_in_which_no_lane_can_guess_its_state(size):
    texts = [
        before + char * size + after for char in "7٣ " for before in ("", "a") for after in ("", "\n", "b")
    ]
    assert check_words((FROM_THE_RIGHT, PatternSplit(LLAMA3)), texts)


def test_a_pattern_that_makes_regex_backtrack_without_end_is_no_trouble():
    tok = small.of_spec(tokenizer_of_words([PatternSplit(Pattern(r"(a|aa)+$|."))], ["aa"]))
    assert tok.count("a" * 100_000 + "b") == 100_001


def test_threads_share_a_document_at_a_new_patterns_cuts():
    steps = (FROM_THE_RIGHT, PatternSplit(Pattern(r"\p{Han}+| ?\p{Lu}?\p{Ll}+|\S"), "removed", invert=True))
    text = "".join(random.Random(4).choices(ITEMS, k=60_000))
    words = words_by_regex(steps, text)
    spec = tokenizer_of_words(steps, words)
    tok = small.of_spec(spec)
    assert tok._engine.last_cut(text, False) > len(text) - 100
    assert tok.encode_batch([text], threads=4).ids.tolist() == [
        spec.model.vocab[spell(w.encode())] for w in words
    ]


def test_random_replacements_with_their_spans_and_cuts():
    native = 0
    for seed in range(40):
        rng = random.Random(seed)
        source = random_source(rng, 1) + rng.choice(["", "", "|(?=[a1])", r"|(?<![^\n])(?=\S)"])
        step = Replace(Pattern(source), rng.choice(["", " ", "a", "é1"]))
        tok = small.of_spec(
            replace(tokenizer_of_words([PatternSplit(LLAMA3)], ["aa", " a", "12"]), normalizers=(step,))
        )
        native += is_native(tok)
        for size in (3, 20, 200):
            text = "".join(rng.choices(ITEMS, k=size))
            expected = tok._engine.pipeline.pieces([text], False, False)
            assert tok.pieces(text) == expected, seed
            assert [id for part in tok.encode_blocks(iter(text)) for id in part] == [
                p.id for p in expected
            ], seed
    assert native > 22
