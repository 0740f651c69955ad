"""Divide a long word into parts that can be explained one at a time.

To SentencePiece a whole text is one word. But where no merge or lattice edge reaches across a position, the
two sides do not affect each other, and each can be shown alone.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import TypeVar

from piecework.stages.fragment import Fragment, Span

_COMFORTABLE_LENGTH = 16
"""In characters of the original. A part ends at the first chance after this, even with no space."""

T = TypeVar("T")


class Parts:
    def __init__(self, word: Fragment, unbroken: Iterable[Span], spaces: str) -> None:
        """No part ends inside a span of `unbroken`. Where it can, one starts at each run of `spaces`."""
        text = word.text
        opened = [0] * (len(text) + 2)
        for start, end in unbroken:
            opened[start + 1] += 1
            opened[end] -= 1
        crossing = list(accumulate(opened))
        self._starts = [0]
        for at in range(1, len(text)):
            start, end = word.origin(self._starts[-1], at)
            if crossing[at] or word.origin(at, at + 1)[0] < end:
                continue
            if (text[at] in spaces and text[at - 1] not in spaces) or end - start >= _COMFORTABLE_LENGTH:
                self._starts.append(at)
        self.spans = list(zip(self._starts, [*self._starts[1:], len(text)], strict=True))

    def share(self, items: Iterable[T], start: Callable[[T], int]) -> list[list[T]]:
        """For each part, the items that start in it, in their order."""
        shares: list[list[T]] = [[] for _ in self._starts]
        for item in items:
            shares[bisect_right(self._starts, start(item)) - 1].append(item)
        return shares
