"""A trace's steps must replay to the IDs of `encode`, whatever the tokenizer."""

import json
import random

import pytest
from support import pipelines, small
from support.data import vocab_file

import piecework
from piecework.errors import LimitError
from piecework.report.screen import Screen, width_of
from piecework.report.trace import draw_trace
from piecework.spec import AddedToken, Spec
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe, Unigram, WordPiece

TEXT = (
    "Naïve  tokenizers don't split 88888 語🫠</s> [SEP]<|endoftext|>\n"
    "\tif x: ½ 今日は晴れですが明日は雨が降るでしょう"
)


def explained(model, text, **parts):
    return small.of_spec(Spec(model, **parts)).explain(text)


def numbered(*tokens):
    return {token: id for id, token in enumerate(tokens)}


def spellings(symbols):
    return [symbol.token for symbol in symbols]


def assert_steps_give_tokens(word, unknown):
    steps, tokens = word.steps, list(word.tokens)
    if steps.kind == "merges":
        result = list(steps.symbols)
        for merge in steps.merges:
            assert result[merge.position : merge.position + 2] == [merge.left, merge.right]
            result[merge.position : merge.position + 2] = [merge.result]
        exact = not steps.whole_word and all(symbol.id is not None for symbol in result)
    elif steps.kind == "attempts":
        result = [attempt for attempt in steps.attempts if attempt.id is not None]
        exact = not steps.too_long and steps.attempts[-1].id is not None
        assert exact or [token.id for token in tokens] == [unknown]
    else:
        routes = [steps.best, *steps.runners_up]
        assert len({route.edges for route in routes}) == len(routes)
        for route in routes:
            edges = [steps.edges[number] for number in route.edges]
            assert "".join(word.text[edge.word_start : edge.word_end] for edge in edges) == word.text
            assert route.score == pytest.approx(sum(edge.score for edge in edges))
            assert route.score <= steps.best.score + 1e-3
        result = [steps.edges[number].symbol for number in steps.best.edges]
        exact = all(symbol.id != unknown for symbol in result)
    assert result == tokens or not exact


def assert_sound(tokenizer, text, **options):
    trace = tokenizer.explain(text, **options)
    assert trace.ids == tokenizer.encode(text, **options)
    unframed = tokenizer.encode(text, parse_special=options["parse_special"])
    from_steps = [token.id for word in trace.words for token in word.tokens]
    taken = [match.id for match in trace.added if match.taken]
    assert sorted(from_steps + taken) == sorted(unframed)
    assert taken or from_steps == unframed
    for word in trace.words:
        assert 0 <= word.start <= word.end <= len(text)
        assert_steps_give_tokens(word, trace.unknown_id)
    assert trace.decoded == tokenizer.decode(unframed)
    assert trace.lossless == (not trace.losses)
    assert json.loads(json.dumps(trace.to_dict()))["ids"] == trace.ids
    for line in draw_trace(Screen(), trace):
        assert line.isprintable()
        assert width_of(line) <= Screen().width, line


def test_random_pipelines():
    for rng in map(random.Random, range(100)):
        document = pipelines.random_document(rng)
        tokenizer = small.of_document(document)
        for text in pipelines.random_texts(rng, document, 3):
            assert_sound(tokenizer, text, add_special=rng.random() < 0.5, parse_special=rng.random() < 0.5)


@pytest.mark.parametrize(
    "file",
    [
        "gpt2/tokenizer.json",
        "r50k_base.tiktoken",
        "bert-base-uncased/tokenizer.json",
        "t5-small/spiece.model",
        "mistral-v1/tokenizer.model",
    ],
)
def test_real_tokenizers(real, file):
    for special in (False, True):
        assert_sound(real(file), TEXT, add_special=special, parse_special=special)
    assert_sound(real(file), "", add_special=True, parse_special=False)


@pytest.mark.parametrize("file", ["gpt2/tokenizer.json", "r50k_base.tiktoken"])
def test_a_rank_is_the_merges_line_in_the_file(real, file):
    lines = vocab_file("gpt2/merges.txt").read_text("utf-8").split("\n")  # after a header
    trace = real(file).explain(" tokenizers")
    merges = trace.words[0].steps.merges
    assert (trace.merge_count, len(merges)) == (50_000, 9)
    assert [lines[merge.rank] for merge in merges] == [f"{m.left.token} {m.right.token}" for m in merges]


@pytest.mark.parametrize(
    "model",
    [
        MergeBpe(numbered("a", "b", "aa", "ab"), (("a", "a"), ("a", "b"))),
        RankBpe(numbered("a", "b", "aa", "ab")),
        ScoreBpe(numbered("a", "b", "aa", "ab"), (0, 0, -1, -2)),
    ],
)
def test_ranks_count_a_merge_that_makes_a_special_token(model):
    trace = explained(model, "aab", added=(AddedToken("aa", 2),))
    assert [(merge.rank, merge.position) for merge in trace.words[0].steps.merges] == [(2, 1)]
    assert trace.merge_count == 2
    assert [(match.token, match.start, match.end, match.taken) for match in trace.added] == [
        ("aa", 0, 2, False)
    ]


def test_a_whole_word_still_shows_its_merges():
    (word,) = explained(RankBpe(numbered("a", "b", "c", "d", "bc", "abcd")), "abcd").words
    assert word.steps.whole_word
    assert spellings(merge.result for merge in word.steps.merges) == ["bc"]
    assert spellings(word.tokens) == ["abcd"]


def test_wordpiece_attempts_go_from_longest_to_shortest():
    (word,) = explained(WordPiece(numbered("ca", "##t", "##s")), "cats").words
    tried = [(each.token, each.id, each.start) for each in word.steps.attempts]
    assert tried == [("cat", None, 0), ("ca", 0, 0), ("##ts", None, 2), ("##t", 1, 2), ("##s", 2, 3)]


def test_the_runners_up_are_the_next_best_routes():
    model = Unigram(numbered("a", "aa", "aaa", "aaaa"), (-2, -3, -4.5, -5))
    steps = explained(model, "aaaa").words[0].steps
    routes = [
        (spellings(steps.edges[n].symbol for n in r.edges), r.score) for r in (steps.best, *steps.runners_up)
    ]
    assert routes == [(["aaaa"], -5), (["aa", "aa"], -6), (["a", "aaa"], -6.5), (["aaa", "a"], -6.5)]


@pytest.mark.parametrize("file", ["t5-small/spiece.model", "mistral-v1/tokenizer.model"])
def test_one_long_word_comes_in_parts(real, file):
    words = real(file).explain("Hello big world").words
    parts = [(word.text, word.start, word.end, word.continued) for word in words]
    assert parts == [("▁Hello", 0, 5, False), ("▁big", 5, 9, True), ("▁world", 9, 15, True)]


def test_no_part_ends_inside_a_token_that_might_have_been():
    trace = explained(Unigram(numbered("a", " ", "b", "a b"), (-1, -1, -1, -9)), "a b a" + "b" * 20)
    assert [word.text for word in trace.words] == ["a b", " a" + "b" * 14, "b" * 6]


def test_changes_have_spans_in_the_original(real):
    trace = real("bert-base-uncased/tokenizer.json").explain("\x00語 AB")
    found = [(c.before, c.after, c.start, c.end) for step in trace.normalizers for c in step.changes]
    assert found == [("\x00", "", 0, 1), ("語", " 語 ", 1, 2), ("AB", "ab", 3, 5)]
    assert [(each.text, each.start) for each in trace.splitters[-1].result] == [("語", 1), ("ab", 3)]


def test_the_limit_on_text():
    assert len(piecework.load("bytes").explain("a" * 10_000).ids) == 10_000
    with pytest.raises(LimitError, match="10,001 characters is over the limit of 10,000"):
        piecework.load("bytes").explain("a" * 10_001)


def test_the_limit_on_steps():
    with pytest.raises(LimitError, match="explain a shorter text"):
        piecework.from_pieces(["a", "a" * 5_000]).explain("a" * 10_000)
