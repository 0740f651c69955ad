import csv
import io
import json
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import piecework
from piecework.analysis.budget.waste import (
    REWRITES,
    WasteCollector,
    collapse_whitespace,
    minify_json,
    records_as_csv,
    unescape_unicode,
)
from piecework.errors import InputError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["a  b", "\\u00e9"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)
ROWS = '[{"a": 1.50, "b": "x, y"}, {"b": "7", "a": null}]'
TABLE = 'a,b\n1.50,"x, y"\nnull,"7"'


@pytest.fixture(scope="module")
def tokenizer():
    return piecework.load("starter")


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    [
        (
            minify_json,
            '{ "a": 1.50, "a": [1E+2, -0], "s": "x,  \\" y" }',
            '{"a":1.50,"a":[1E+2,-0],"s":"x,  \\" y"}',
        ),
        (minify_json, 'See {"a": 1} and\n```json\n[\n  2\n]\n```', 'See {"a":1} and\n```json\n[2]\n```'),
        (records_as_csv, f"Rows:\n```json\n{ROWS}\n```", f"Rows:\n```json\n{TABLE}\n```"),
        (records_as_csv, f'{{"n": 2.0, "r": {ROWS}}}', f'{{"n": 2.0, "r": {json.dumps(TABLE)}}}'),
        (collapse_whitespace, "a   b  \n\n\n\n    c  d\r\n", "a b\n\n    c d\r\n"),
        (unescape_unicode, r"caf\u00e9 \ud83d\ude00", "café 😀"),
        (unescape_unicode, '```\n{"a": "\\u00e9"}\n```', '```\n{"a": "é"}\n```'),
        (REWRITES["NFC"], "cafe\u0301 ﬁ", "café ﬁ"),
    ],
)
def test_rewrites(rewrite, before, after):
    assert rewrite(before) == after


@pytest.mark.parametrize(
    ("rewrite", "text"),
    [
        (minify_json, '{"a": NaN, b} grid[1, 2] [see this, too]'),
        (minify_json, "[" * 5000),
        (records_as_csv, '[{"a": 1}, {"b": 2}]'),
        (records_as_csv, '[{"a": 1}, {"a": 2, "a": 3}]'),
        (records_as_csv, '[{"a": [1]}, {"a": [2]}]'),
        (records_as_csv, '[{"a": "\\ud800"}, {"a": ""}]'),
        (records_as_csv, f"```python\nrows = {ROWS}\n```"),
        (collapse_whitespace, "def f():\n    return 'a  b' + \"c  d\"\n1\t\t3"),
        (collapse_whitespace, "```\na   b  \n\n\n\n```\n~~~\nnever   closed"),
        (unescape_unicode, r"\\u00e9 \u0022 \u000a \ud800 \u202e \u00a0"),
        (unescape_unicode, '```c\nchar *s = "\\u00e9";\n```'),
    ],
    ids=lambda value: getattr(value, "__name__", None) or value[:20],
)
def test_what_a_rewrite_could_spoil_is_left_alone(rewrite, text):
    assert rewrite(text) == text


@given(VALUES)
def test_json_means_the_same_after_a_rewrite(value):
    text = json.dumps({"k": value}, indent=2)
    assert minify_json(text) == json.dumps({"k": value}, separators=(",", ":"))
    assert json.loads(unescape_unicode(text)) == json.loads(collapse_whitespace(text)) == {"k": value}


@given(st.lists(st.tuples(*[st.text('a1 ,"\r\né', max_size=5)] * 2), min_size=2, max_size=4))
def test_the_csv_reads_back(rows):
    table = records_as_csv(json.dumps([{"x": x, "y": y} for x, y in rows]))
    assert list(map(tuple, csv.reader(io.StringIO(table, newline="")))) == [("x", "y"), *rows]


@pytest.fixture(scope="module")
def log():
    rng = random.Random(1)

    def record():
        rows = [{"id": rng.randrange(999), "city": "Zürich"} for _ in range(rng.randrange(2, 6))]
        question = "Which  one? " * rng.randrange(1, 9)
        return [(json.dumps(rows, indent=2), "documents", rng.randrange(1, 4)), (question, "user", 1)]

    return [record() for _ in range(1500)]


def collect(records, **options):
    collector = WasteCollector(**options)
    for position, record in records:
        for text, part, times in record:
            collector.offer(text, part, times, position=position)
    return collector


def test_a_log_that_fits_is_measured_exactly(tokenizer, log):
    waste = collect(enumerate(log[:30])).measure(tokenizer)
    offers = [offer for record in log[:30] for offer in record]
    saved = {
        name: sum(
            (tokenizer.count(text) - tokenizer.count(rewrite(text))) * times for text, _, times in offers
        )
        for name, rewrite in REWRITES.items()
    }
    assert {saving.rewrite: saving.tokens for saving in waste.savings} == {
        k: v for k, v in saved.items() if v
    }
    assert (waste.sampled, waste.texts_measured, len(waste.savings)) == (False, 60, 4)
    assert "overlap" in waste.note
    best = waste.savings[0]
    assert best.by_part == {"documents": max(saved.values())}
    assert (best.before[:5], best.after[:8], len(best.before)) == ("[\n  {", "id,city\n", 81)


def test_a_sample_is_bounded_labelled_and_close(tokenizer, log):
    truth = collect(enumerate(log)).measure(tokenizer).savings[0].tokens
    estimates = set()
    for seed in range(3):
        collector = collect(enumerate(log), capacity=60_000, seed=seed)
        assert len(pickle.dumps(collector)) < 70_000
        waste = collector.measure(tokenizer)
        assert waste.sampled
        assert f"sample of {waste.texts_measured} of 3,000" in waste.note
        assert waste.savings[0].tokens == pytest.approx(truth, rel=0.1)
        estimates.add(waste.savings[0].tokens)
    assert len(estimates) == 3


@pytest.mark.parametrize("workers", [2, 7, 400])
def test_the_sample_does_not_depend_on_the_number_of_workers(tokenizer, log, workers):
    records, merged = list(enumerate(log)), WasteCollector(capacity=9000)
    for worker in reversed(range(workers)):
        merged.merge(pickle.loads(pickle.dumps(collect(records[worker::workers], capacity=9000))))
    assert merged.measure(tokenizer) == collect(records, capacity=9000).measure(tokenizer)


def test_the_start_of_a_huge_text_stands_for_it(tokenizer):
    text = "one   two " * 1000
    waste = collect([(0, [(text, "user", 1)])], capacity=2000).measure(tokenizer)
    saved = tokenizer.count(text) - tokenizer.count(collapse_whitespace(text))
    assert waste.sampled
    assert waste.savings[0].tokens == pytest.approx(saved, rel=0.05)


def test_nothing_offered_saves_nothing(tokenizer):
    assert collect([(0, [("", "user", 1), ("a   b", "user", 0)])]).measure(tokenizer).savings == ()


def test_unlike_samples_do_not_merge():
    with pytest.raises(InputError, match="different seeds"):
        WasteCollector(seed=1).merge(WasteCollector())
