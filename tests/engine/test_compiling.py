"""The loops of native/compile. Run under the sanitizers to see that none leaves its bounds."""

import random
from array import array
from collections import Counter

import pytest
from support import small

from piecework.engine import _native
from piecework.engine.compile.merges import merges_of
from piecework.engine.compile.tables import NONE, native, numbers, strings, trie
from piecework.engine.compile.vocab import tokens_of
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe


def last_pair(token, rank_of):
    symbols = list(token)
    while ranked := [
        (rank, at)
        for at in range(len(symbols) - 1)
        if (rank := rank_of(symbols[at], symbols[at + 1])) is not None
    ]:
        if len(symbols) == 2:
            return tuple(symbols)
        _, at = min(ranked)
        symbols[at : at + 2] = [symbols[at] + symbols[at + 1]]
    return None


@pytest.mark.parametrize("seed", range(60))
def test_last_pairs_are_those_that_merging_ends_in(seed):
    rng = random.Random(seed)
    letters = "abé"[: 1 + seed % 3]
    tokens, merges = list(letters), []
    while len(merges) < 60:
        left, right = rng.choices(tokens, k=2)
        if len(left + right) < 14:
            merges.append((left, right))
            tokens += {left + right} - set(tokens)
    if seed % 4 == 0:
        rng.shuffle(merges)
    vocab = {token: id for id, token in enumerate(tokens)}
    listed = {pair: rank for rank, pair in enumerate(merges)}
    costs = {token: id // 3 for token, id in vocab.items()}
    for model, rank_of in [
        (MergeBpe(vocab, tuple(merges)), lambda *pair: listed.get(pair)),
        (RankBpe(vocab), lambda left, right: vocab.get(left + right)),
        (ScoreBpe(vocab, tuple(-float(cost) for cost in costs.values())), lambda a, b: costs.get(a + b)),
    ]:
        found = merges_of(model).last_pairs(tokens_of(vocab), {letter: vocab[letter] for letter in letters})
        ranks = array("I", found.ranks)
        rows = zip(array("I", found.ids), ranks[::3], ranks[1::3], strict=True)
        assert {tokens[id]: (tokens[left], tokens[right]) for id, left, right in rows} == {
            token: pair for token in tokens if (pair := last_pair(token, rank_of))
        }


def test_any_arguments_are_refused_or_harmless():
    rng, outcomes = random.Random(0), Counter()
    vocab = {token: id for id, token in enumerate(small.byte_bpe(rng, "aé漢😀" * 9)["vocab"])}
    merger, words = native(merges_of(RankBpe(vocab)).part()), native(tokens_of(vocab).words)

    def text(most=40):
        return bytes(rng.choices(b'a1.,-"\\[]\0\x80\xc3\xe6\xf0\xf7\xfe\xff', k=rng.randrange(most)))

    def listed():
        return native(strings([text(rng.choice([2, 6, 30])) for _ in range(rng.randrange(8))]))

    def ids(size=None):
        pool = rng.choice([range(3), range(9), [0, 1, 300, NONE - 1, NONE, 2**32 - 1]])
        return numbers(rng.choices(pool, k=rng.randrange(7) if size is None else size))

    calls = {
        "split_strings": lambda: _native.split_strings(text(), rng.randrange(256)),
        "find_quotations": lambda: _native.find_quotations(text(), rng.choice([b'"\\[]', text(6)]), text(3)),
        "rounded_twice": lambda: _native.rounded_twice(text(5)),
        "build_char_table": lambda: _native.build_char_table(bytes(32 * rng.randrange(9)), rng.randrange(5)),
        "replaced": lambda: listed().replaced(ids(), listed()),
        "find_merges": lambda: words.find_merges(listed()),
        "last_pairs": lambda: merger.last_pairs(ids(), listed(), ids(200)),
        "seams": lambda: _native.seams(listed(), ids()),
        "ids_among": lambda: _native.ids_among(ids(), rng.randrange(4), rng.randrange(4), ids()),
        "char_ranks": lambda: _native.char_ranks(listed(), ids(), ids(6), ids(rng.choice([1, 2]))),
        "claims": lambda: _native.claims(listed(), ids()),
        "trie_without": lambda: _native.trie_without(rng.choice([trie([b"a"]), rng.randbytes(64)]), ids()),
    }
    for _ in range(400):
        each = listed()
        each.filled(), each.characters(), each.after(text(3)), each.recoded(ids(), rng.random() < 0.5)
        words.find(text()), words.joins(each)
        for name, call in calls.items():
            try:
                call()
                outcomes[name, "ran"] += 1
            except ValueError:
                outcomes[name, "refused"] += 1
    assert set(outcomes) == {(name, outcome) for name in calls for outcome in ("ran", "refused")}
