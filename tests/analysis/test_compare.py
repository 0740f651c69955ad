"""`compare`, against counts made one text at a time and against tokenization-scorer."""

import random
from collections import Counter

import pytest
import tokenization_scorer
from support.data import vocab_file

import piecework
from piecework.analysis import comparing
from piecework.analysis.comparing import Words
from piecework.analysis.language_names import sample_texts
from piecework.training import sources

TEXTS = [line for lines in sample_texts().values() for line in lines] + ["", "  two\u00a0spaces\n"]


@pytest.fixture(scope="module")
def real():
    return {
        name: piecework.load(vocab_file(f"{name}/tokenizer.json"))
        for name in ("gpt2", "bert-base-uncased", "t5-small")
    }


@pytest.fixture(scope="module")
def comparison(real):
    return piecework.compare(real, texts=TEXTS)


def test_measures_equal_a_count_by_hand(real, comparison):
    assert comparison.documents == len(TEXTS)
    assert comparison.words == sum(len(text.split()) for text in TEXTS)
    for measures, tokenizer in zip(comparison.tokenizers, real.values(), strict=True):
        pieces = [piece for text in TEXTS for piece in tokenizer.pieces(text)]
        unknown = sum(piece.token in ("[UNK]", "<unk>") for piece in pieces)
        partial = sum(piece.data.decode("utf-8", "ignore").encode() != piece.data for piece in pieces)
        intact = sum(tokenizer.decode(tokenizer.encode(text)) == text for text in TEXTS)
        assert unknown or partial
        assert measures.tokens == len(pieces)
        assert measures.bytes_per_token == len("".join(TEXTS).encode()) / len(pieces)
        assert measures.characters_per_token == len("".join(TEXTS)) / len(pieces)
        assert measures.fertility == len(pieces) / comparison.words
        assert measures.unknown_share == unknown / len(pieces)
        assert measures.partial_share == partial / len(pieces)
        assert measures.round_trip_rate == intact / len(TEXTS)
        assert measures.vocab_use == len({piece.id for piece in pieces}) / tokenizer.vocab_size


def test_renyi_efficiency_agrees_with_tokenization_scorer(real, comparison):
    for measures, tokenizer in zip(comparison.tokenizers, real.values(), strict=True):
        text = "\n".join(" ".join(map(str, tokenizer.encode(text))) for text in TEXTS)
        used = tokenization_scorer.score(text, metric="renyi", power=2.5)
        full = tokenization_scorer.score(text, metric="renyi", power=2.5, vocab=tokenizer.vocab_size)
        assert measures.renyi_efficiency == pytest.approx(used, rel=1e-12)
        assert measures.renyi_efficiency_full == pytest.approx(full, rel=1e-12)


def test_a_document_in_blocks_measures_as_it_does_whole(real, monkeypatch):
    texts = [" ".join(TEXTS[:12]), "Two words", "\n".join(TEXTS[96:120])]
    whole = piecework.compare(real, texts=texts)
    assert [each.round_trip_rate for each in whole.tokenizers] == [1, 0, 2 / 3]
    monkeypatch.setattr(sources, "BLOCK_BYTES", 23)
    assert piecework.compare(real, texts=texts) == whole


def test_words_are_those_of_str_split_wherever_the_text_is_cut(monkeypatch):
    monkeypatch.setattr(comparing, "_PASSAGE", 16)
    spaces = [chr(code) for code in range(0x3100) if chr(code).isspace()]
    rng = random.Random(1)
    for _ in range(60):
        text = "".join(rng.choice(["a", "語\ud800", "\0", "x" * 25, rng.choice(spaces)]) for _ in range(80))
        counter, step = Words(), rng.randint(1, 90)
        for start in range(0, len(text), step):
            counter.add(text[start : start + step], continues=start + step < len(text))
        assert counter.count == len(text.split())
        kept = " ".join(counter._passages).split()
        assert Counter(w for w in kept if len(w) <= 40) == Counter(w for w in text.split() if len(w) <= 40)


def test_the_sample_of_words_is_bounded_and_spans_the_corpus(real, monkeypatch):
    monkeypatch.setattr(comparing, "SAMPLE_CHARACTERS", 40_000)
    result = piecework.compare(["bytes", real["gpt2"]], texts=["first " * 20_000, "later " * 20_000])
    assert result.differences_sampled
    counts = {each.word: each.occurrences for each in result.differences}
    assert counts.keys() == {"first", "later"}
    assert counts["first"] == pytest.approx(counts["later"], rel=0.3)
    assert 6 * sum(counts.values()) < 41_000


def test_words_are_ranked_by_their_gap_in_all(real):
    result = piecework.compare({"bytes": "bytes", "gpt2": real["gpt2"]}, texts=["the the the water"])
    assert [(each.word, each.tokens, each.gap) for each in result.differences] == [
        ("the", {"bytes": 4, "gpt2": 1}, 9),
        ("water", {"bytes": 6, "gpt2": 1}, 5),
    ]


def test_a_split_holds_just_the_tokens_that_are_counted(comparison):
    assert len(comparison.differences) == 15
    for each in comparison.differences:
        assert {name: sum(len(g.ids) for g in groups) for name, groups in each.splits.items()} == each.tokens


def test_what_would_divide_by_zero_is_none(real):
    same, dropped = piecework.compare(["bytes", real["bert-base-uncased"]], texts=["  "]).tokenizers
    assert (same.tokens, same.fertility, same.renyi_efficiency) == (2, None, None)
    assert (dropped.tokens, dropped.bytes_per_token, dropped.round_trip_rate) == (0, None, 0)


def test_tokenizers_with_one_name_are_both_reported():
    names = [each.name for each in piecework.compare(["bytes", "bytes"], texts=["a"]).tokenizers]
    assert names == ["bytes", "bytes (2)"]


@pytest.mark.parametrize(
    ("tokenizers", "given", "message"),
    [([], {"texts": ["a"]}, "no tokenizer"), ("bytes", {}, "no text"), ("bytes", {"texts": [""]}, "no text")],
)
def test_nothing_to_compare(tokenizers, given, message):
    with pytest.raises(piecework.PieceworkError, match=message):
        piecework.compare(tokenizers, **given)
