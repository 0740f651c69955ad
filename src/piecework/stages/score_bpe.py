"""Byte-pair encoding as SentencePiece runs it: by spelling and score, with no list of pairs.

1. Every character is a symbol, whether or not it is a token. The whole word is never looked up.
2. Neighbours join if together they spell a token that is neither hidden nor the unknown. The highest score
   goes first (0.0 is higher than -0.0), and of equal scores the leftmost, whichever tokens they make.
3. An unused token that is left at the end is replaced by the two halves that made it, and so on down. One
   that is more than 100 halvings deep stays.
4. A character that is left alone is missing if it is no token, or is hidden, unused or the unknown. It
   becomes its bytes if byte fallback has them all, and otherwise the unknown token, which adjacent ones
   share. With no unknown token it is dropped.
"""

from array import array
from collections.abc import Iterator

from piecework.spec.models import ScoreBpe
from piecework.stages.bpe import MergeLog
from piecework.stages.merging import Joined, Skip, merge
from piecework.stages.tokens import ByteFallback, Segment, visible

_DEEPEST_HALVING = 100


class ScoredBpe:
    """While it merges, a character that is no token has the complement of its code point for an ID."""

    def __init__(self, model: ScoreBpe) -> None:
        self._unknown = model.unknown
        self._unused = frozenset(model.unused)
        self._fallback = ByteFallback(model.vocab, model.byte_fallback)
        self._vocab = visible(model.vocab, model.hidden + (() if model.unknown is None else (model.unknown,)))
        self._tokens = {id: token for token, id in self._vocab.items()}
        self._ranks = ranks_by_score(
            {id: model.scores[id] for id, token in self._tokens.items() if len(token) > 1}
        )

    def segment(self, word: str, log: MergeLog | None = None, skip: Skip | None = None) -> list[Segment]:
        symbols = [Segment(self._vocab.get(char, ~ord(char)), at, at + 1) for at, char in enumerate(word)]
        live = dict(enumerate(symbols))
        merges = list(merge(live, self._join, skip))
        if log:
            log.symbols, log.merges = symbols, merges
        halves = {made.result: made for made in merges if made.result.id in self._unused}
        segments: list[Segment] = []
        for symbol in live.values():
            for id, start, end in _taken_apart(symbol, halves):
                if id >= 0 and (id not in self._unused or end - start > 1):
                    segments.append(Segment(id, start, end))
                elif self._fallback.covers(word[start]):
                    segments += self._fallback.spell(word[start], start)
                elif self._unknown is not None:
                    fuses = segments and segments[-1].id == self._unknown
                    segments.append(Segment(self._unknown, segments.pop().start if fuses else start, end))
                elif log:
                    log.dropped.append(start)
        return segments

    def assemble(self, token: str) -> MergeLog:
        """Merge the characters of a token's own spelling."""
        self.segment(token, log := MergeLog())
        return log

    @property
    def merge_count(self) -> int:
        return len(self._ranks)

    def merges_before(self, made: Joined) -> int:
        """How many of this model's merges outrank one that it, or a model with fewer tokens, has made."""
        return self._ranks[made.result.id]

    def _join(self, left: int, right: int) -> tuple[int, int] | None:
        id = self._vocab.get(self._spelling(left) + self._spelling(right))
        return None if id is None else (self._ranks[id], id)

    def _spelling(self, id: int) -> str:
        return chr(~id) if id < 0 else self._tokens[id]


def ranks_by_score(scores: dict[int, float]) -> dict[int, int]:
    """For each ID, how many have a higher score."""
    # The keys are whole numbers in the scores' order, with 0.0 above -0.0, which are quick to sort.
    bits = array("q", array("d", scores.values()).tobytes())
    keys = [each if each >= 0 else -1 - (each + 2**63) for each in bits]
    ascending = sorted(keys)
    places = dict(zip(ascending, reversed(range(len(keys))), strict=True))
    return dict(zip(scores, map(places.__getitem__, keys), strict=True))


def _taken_apart(symbol: Segment, halves: dict[Segment, Joined], depth: int = 0) -> Iterator[Segment]:
    if symbol in halves and depth <= _DEEPEST_HALVING:
        yield from _taken_apart(halves[symbol].left, halves, depth + 1)
        yield from _taken_apart(halves[symbol].right, halves, depth + 1)
    else:
        yield symbol
