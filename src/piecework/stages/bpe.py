"""Byte-pair encoding: start from single characters, and join neighbours while any pair has a rank.

The lowest rank wins, and ties go left: with only "aa" ranked, "aaa" becomes "aa", "a".
"""

import heapq
from collections.abc import Callable
from typing import NamedTuple

from piecework.spec.models import MergeBpe, RankBpe


class Segment(NamedTuple):
    """A token, and the characters of the word that it covers."""

    id: int
    start: int
    end: int


Join = Callable[[int, int], tuple[int, int] | None]
"""From two neighbours' IDs to the rank of their merge and the ID that it gives."""


class Bpe:
    def __init__(self, model: MergeBpe | RankBpe) -> None:
        self._vocab = model.vocab
        self._unknown = model.unknown if isinstance(model, MergeBpe) else None
        self._fuse_unknown = isinstance(model, MergeBpe) and model.fuse_unknown
        self._whole_words = isinstance(model, RankBpe) or model.whole_words
        self._join = _listed_joins(model) if isinstance(model, MergeBpe) else _vocabulary_joins(model)

    def segment(self, word: str) -> list[Segment]:
        if self._whole_words and word in self._vocab:
            return [Segment(self._vocab[word], 0, len(word))]
        return merge(self._characters(word), self._join)

    def _characters(self, word: str) -> list[Segment]:
        symbols: list[Segment] = []
        after_unknown = False
        for at, char in enumerate(word):
            if (id := self._vocab.get(char)) is not None:
                symbols.append(Segment(id, at, at + 1))
            elif self._unknown is not None:
                start = symbols.pop().start if self._fuse_unknown and after_unknown else at
                symbols.append(Segment(self._unknown, start, at + 1))
            after_unknown = id is None
        return symbols


def _listed_joins(model: MergeBpe) -> Join:
    vocab = model.vocab
    # A pair that is listed twice keeps its last rank.
    ranks = {(vocab[a], vocab[b]): (rank, vocab[a + b]) for rank, (a, b) in enumerate(model.merges)}
    return lambda left, right: ranks.get((left, right))


def _vocabulary_joins(model: RankBpe) -> Join:
    tokens = {id: token for token, id in model.vocab.items()}

    def join(left: int, right: int) -> tuple[int, int] | None:
        id = model.vocab.get(tokens[left] + tokens[right])
        return None if id is None else (id, id)

    return join


def merge(symbols: list[Segment], join: Join) -> list[Segment]:
    """Apply every merge in order of rank. A heap of candidates keeps this from being quadratic."""
    live = dict(enumerate(symbols))
    before = list(range(-1, len(symbols)))
    after = list(range(1, len(symbols) + 1))
    candidates: list[tuple[int, int, int, Segment, Segment]] = []

    def offer(at: int) -> None:
        if at in live and after[at] in live:
            left, right = live[at], live[after[at]]
            if found := join(left.id, right.id):
                heapq.heappush(candidates, (found[0], at, found[1], left, right))

    for at in range(len(symbols)):
        offer(at)
    while candidates:
        _, at, id, left, right = heapq.heappop(candidates)
        if live.get(at) is not left or live.get(after[at]) is not right:
            continue  # one of the two has merged with something else since
        del live[after[at]]
        live[at] = Segment(id, left.start, right.end)
        after[at] = after[after[at]]
        before[after[at]] = at
        offer(before[at])
        offer(at)
    return list(live.values())
