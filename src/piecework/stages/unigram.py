"""Unigram: of all the ways to cover a word with tokens, take the one with the highest sum of scores.

The search visits each position from left to right, and offers the edges that start there:

1. Every token that the text spells from there, unless it is hidden. The unknown token's own spelling is
   such an edge too, with its own score, unless it is hidden.
2. If none of those is one character long, and there is an unknown token: that character, as unknown, with
   `unknown_score`.

An edge's sum is its score plus the best sum at its start. It becomes the best at its end if it is the first
to arrive or is strictly higher, so on a tie the last token that starts earliest wins: "aaa" is "a", "aa".

Sums are 64-bit. With `single_precision`, each is rounded to 32 bits before it is compared. Then, too, a
position whose best sum is beyond ±100,000 first subtracts that sum, in 32 bits, from its own and from every
later one that has been reached.

On the best path, each run of edges with the unknown ID is fused, and becomes the first of these that fits:

1. The token that the whole run spells, if it is not hidden. Only tokenizers looks, so `single_precision`
   leaves this rule out.
2. Its bytes, if byte fallback has every one in the run.
3. One unknown token.

With no unknown token, positions that no edge reaches are passed over, and it is an error if the end is one.
tokenizers fails in more cases: as soon as an unknown edge would be the best so far anywhere.
"""

from array import array
from collections.abc import Iterator
from itertools import groupby

from piecework.errors import InputError
from piecework.spec.models import Unigram
from piecework.stages.tokens import ByteFallback, Segment, quoted, visible

Edge = tuple[int, int, float]
"""An ID, its end and its score."""

_RESET_BEYOND = 100_000.0


class Lattice:
    def __init__(self, model: Unigram) -> None:
        self._model = model
        self._vocab = visible(model.vocab, model.hidden)
        self._fallback = ByteFallback(model.vocab, model.byte_fallback)
        self._width = "f" if model.single_precision else "d"
        self._scores = array(self._width, model.scores)
        self._unknown_score = array(self._width, [model.unknown_score])[0]
        lengths: dict[str, set[int]] = {}
        for token in self._vocab:
            if len(token) > 1:
                lengths.setdefault(token[:2], set()).add(len(token))
        self._lengths = {opening: sorted(found) for opening, found in lengths.items()}

    def segment(self, word: str) -> list[Segment]:
        return self.tokens_of(word, self.best_path(word))

    def edges(self, word: str, start: int) -> Iterator[Edge]:
        """Those that leave `start`, shortest first."""
        if (id := self._vocab.get(word[start])) is not None:
            yield id, start + 1, self._scores[id]
        elif self._model.unknown is not None:
            yield self._model.unknown, start + 1, self._unknown_score
        for length in self._lengths.get(word[start : start + 2], ()):
            if start + length > len(word):
                break
            if (id := self._vocab.get(word[start : start + length])) is not None:
                yield id, start + length, self._scores[id]

    def best_path(self, word: str) -> list[Segment]:
        """The winning edges, before unknowns are fused."""
        sums = array(self._width, [0.0]) * (len(word) + 1)
        candidate = array(self._width, [0.0])  # storing a sum here rounds it
        best: list[Segment | None] = [None] * (len(word) + 1)
        furthest = 0
        for start in range(len(word)):
            if start and not best[start]:
                continue
            if self._model.single_precision and abs(offset := sums[start]) > _RESET_BEYOND:
                for at in range(start, furthest + 1):
                    sums[at] -= offset
            for id, end, score in self.edges(word, start):
                candidate[0] = sums[start] + score
                if not best[end] or candidate[0] > sums[end]:
                    sums[end], best[end] = candidate[0], Segment(id, start, end)
                    furthest = max(furthest, end)
        if furthest < len(word):
            raise _uncovered(word, furthest)
        path = []
        while last := best[furthest]:
            path.append(last)
            furthest = last.start
        return path[::-1]

    def tokens_of(self, word: str, path: list[Segment]) -> list[Segment]:
        segments: list[Segment] = []
        for id, group in groupby(path, key=lambda edge: edge.id):
            run = list(group)
            is_unknown = id == self._model.unknown
            segments += self._fused(word, Segment(id, run[0].start, run[-1].end)) if is_unknown else run
        return segments

    def _fused(self, word: str, run: Segment) -> list[Segment]:
        text = word[run.start : run.end]
        if not self._model.single_precision and text in self._vocab:
            return [run._replace(id=self._vocab[text])]
        if self._fallback.covers(text):
            return [
                byte for at, char in enumerate(text, run.start) for byte in self._fallback.spell(char, at)
            ]
        return [run]


def _uncovered(word: str, at: int) -> InputError:
    """`at` is the furthest position that any path reaches."""
    return InputError(
        f"no token covers {word[at]!r} (U+{ord(word[at]):04X}) in {quoted(word[max(at - 20, 0) :])}, and "
        "this tokenizer has no unknown token; add a token for it, or an unknown token"
    )
