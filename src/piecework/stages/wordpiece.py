"""The two models that only look tokens up: WordPiece, and one token a word.

WordPiece takes the longest token that the word starts with, then the longest that spells the prefix plus the
start of the rest, and so on. It never goes back. If at any point nothing fits, or if the word has more than
`longest_word` characters, the whole word is one unknown. A word that itself starts with the prefix is looked
up as it is, so "##s" can be the token "##s".

In both models, unknown words never fuse, and without an unknown token such a word is an error.
"""

from collections.abc import Callable
from typing import NamedTuple

from piecework.errors import InputError
from piecework.spec.models import WordLevel, WordPiece
from piecework.stages.tokens import Segment, quoted


class Tried(NamedTuple):
    """One look-up, for `explain`."""

    token: str
    id: int | None
    start: int
    end: int


Log = Callable[[Tried], None]


class LongestMatch:
    def __init__(self, model: WordPiece) -> None:
        self._model = model
        self._longest_token = max(map(len, model.vocab), default=1)

    def segment(self, word: str, log: Log | None = None) -> list[Segment]:
        if self.too_long(word):
            problem = f"is over the limit of {self._model.longest_word:,} characters"
            return _unknown(self._model.unknown, word, problem)
        segments: list[Segment] = []
        done = 0
        while done < len(word):
            if not (found := self._longest(word, done, log)):
                return _unknown(self._model.unknown, word, f"has no token that fits at {word[done]!r}")
            segments.append(found)
            done = found.end
        return segments

    def too_long(self, word: str) -> bool:
        return len(word) > self._model.longest_word

    def _longest(self, word: str, start: int, log: Log | None) -> Segment | None:
        prefix = self._model.prefix if start else ""
        for end in range(min(len(word), start + self._longest_token), start, -1):
            token = prefix + word[start:end]
            id = self._model.vocab.get(token)
            if log:
                log(Tried(token, id, start, end))
            if id is not None:
                return Segment(id, start, end)
        return None


class WholeWords:
    def __init__(self, model: WordLevel) -> None:
        self._model = model

    def segment(self, word: str, log: Log | None = None) -> list[Segment]:
        id = self._model.vocab.get(word)
        if log:
            log(Tried(word, id, 0, len(word)))
        if id is None:
            return _unknown(self._model.unknown, word, "is not in the vocabulary")
        return [Segment(id, 0, len(word))]


def _unknown(id: int | None, word: str, problem: str) -> list[Segment]:
    if id is None:
        raise InputError(
            f"the word {quoted(word)} {problem}, and this tokenizer has no unknown token; "
            "add the word, or an unknown token"
        )
    return [Segment(id, 0, len(word))]
