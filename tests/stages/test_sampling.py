"""Sampled splits against their exact probabilities, and against IDs that must never change."""

import decimal
import math
import random
from collections import Counter

import pytest
from support import pipelines, small

from piecework.errors import InputError, UnsupportedError
from piecework.spec import AddedToken, Framing, Slot, Spec
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordPiece

TOKENS = ["a", "b", "c", "ab", "bc", "ca", "abc"]
VOCAB = {token: id for id, token in enumerate(TOKENS)}
SCORES = (-2.0, -3.0, -2.5, -3.5, -4.0, -4.5, -6.0)
UNIGRAM = Unigram(VOCAB, SCORES)
BPES = [
    MergeBpe(VOCAB, (("a", "b"), ("b", "c"), ("c", "a"), ("ab", "c"), ("a", "bc"))),
    RankBpe(VOCAB),
    ScoreBpe(VOCAB, SCORES),
]
DRAWS = 3000


@pytest.fixture(autouse=True)
def _in_python(monkeypatch):
    """Sampling has no kernel, so there is nothing to compile."""
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")


def of(model, **parts):
    return small.of_spec(Spec(model, **parts))


def assert_distribution(tokenizer, text, exact, **options):
    seen = Counter(
        tuple(TOKENS[id] for id in tokenizer.sample(text, seed=seed, **options)) for seed in range(DRAWS)
    )
    assert set(seen) <= set(exact)
    for split, chance in exact.items():
        assert abs(seen[split] - DRAWS * chance) <= 4 * math.sqrt(DRAWS * chance * (1 - chance)) + 1, split


def after_dropout(parts, dropout):
    """By the paper's definition: in each round, drop candidates at random and make the best one left."""
    joins = [(parts[at] + parts[at + 1], at) for at in range(len(parts) - 1)]
    candidates = sorted((VOCAB[token], at) for token, at in joins if token in VOCAB)
    exact = Counter({parts: dropout ** len(candidates)})
    for dropped, (id, at) in enumerate(candidates):
        for split, chance in after_dropout((*parts[:at], TOKENS[id], *parts[at + 2 :]), dropout).items():
            exact[split] += dropout**dropped * (1 - dropout) * chance
    return exact


def splits(text):
    found = [
        (token, *rest) for token in TOKENS if text.startswith(token) for rest in splits(text[len(token) :])
    ]
    return found if text else [()]


@pytest.mark.parametrize("model", BPES, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("text", ["abcab", "abc"])
def test_dropout_has_the_papers_distribution(model, text):
    assert_distribution(of(model), text, after_dropout(tuple(text), 0.4), dropout=0.4)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_unigram_draws_in_proportion_to_probability(alpha):
    weights = {split: math.exp(alpha * sum(SCORES[VOCAB[t]] for t in split)) for split in splits("abcab")}
    exact = {split: weight / sum(weights.values()) for split, weight in weights.items()}
    assert_distribution(of(UNIGRAM), "abcab", exact, alpha=alpha)


def test_no_dropout_is_encode_in_random_pipelines():
    for rng in map(random.Random, range(20)):
        document = pipelines.random_document(rng, rng.choice(["bytes", "BPE"]))
        tokenizer = small.of_document(document)
        for text in pipelines.random_texts(rng, document, 4):
            options = {"add_special": rng.random() < 0.5, "parse_special": rng.random() < 0.5}
            assert tokenizer.sample(text, seed=1, dropout=0, **options) == tokenizer.encode(text, **options)


def test_the_extremes():
    assert of(BPES[1]).sample("abc", seed=0, dropout=1) == [0, 1, 2]
    # Each split of so long a text has a probability far below the smallest float.
    assert of(UNIGRAM).sample("abb" * 2000, seed=0, alpha=1000) == of(UNIGRAM).encode("abb" * 2000)


def test_a_seed_always_gives_the_same_ids():
    assert of(BPES[0]).sample("abcabcabcabc", seed=7, dropout=0.5) == [6, 6, 3, 5, 4]
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact]):
        assert of(UNIGRAM).sample("abcabcabcabc", seed=2) == [6, 6, 0, 1, 5, 4]


def test_special_tokens_and_framing():
    tokenizer = of(UNIGRAM, added=(AddedToken("ab", 3),), framing=Framing((Slot(3), Slot())))
    assert {tuple(tokenizer.sample("ab", seed=seed, alpha=0)) for seed in range(20)} == {(0, 1)}
    assert tokenizer.sample("abc", seed=0, add_special=True, parse_special=True) == [3, 3, 2]


def test_sampling_fuses_unknowns_and_avoids_dead_ends():
    assert of(Unigram({"?": 0, "a": 1}, (-1, -1), 0, -11)).sample("xyaz", seed=0) == [0, 1, 0]
    tokenizer = of(Unigram({"a": 0, "ab": 1}, (-1, -9)))
    assert {tuple(tokenizer.sample("ab", seed=seed)) for seed in range(20)} == {(1,)}
    with pytest.raises(InputError, match="no token covers 'x'"):
        tokenizer.sample("abx", seed=0)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (UNIGRAM, {"dropout": 0.1}, "is for BPE, but this tokenizer is Unigram; use alpha"),
        (BPES[0], {"alpha": 0.1}, "is for Unigram, but this tokenizer is BPE; use dropout"),
        *((BPES[0], {"dropout": bad}, "a number from 0 to 1;") for bad in (-0.1, 1.5, math.nan, "0.1")),
        *((UNIGRAM, {"alpha": bad}, "a number from 0 to 1,000;") for bad in (-1, math.inf)),
        *((UNIGRAM, {"seed": bad}, "a whole number from 0 up") for bad in (None, -1, 1.5, "1")),
    ],
)
def test_a_bad_option_is_an_error(model, options, message):
    with pytest.raises(InputError, match=message):
        of(model).sample("", **{"seed": 0} | options)


def test_wordpiece_cannot_be_sampled():
    with pytest.raises(UnsupportedError, match="sampling needs BPE or Unigram"):
        of(WordPiece(VOCAB)).sample("abc", seed=0)
