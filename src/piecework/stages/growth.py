"""How much a chain of normalizers, splitters or decoders may grow a text.

A few steps that each double it would otherwise fill the memory. The most that a real step does is NFKC's
eighteen characters for one.
"""

from collections.abc import Iterable, Iterator

from piecework.errors import LimitError
from piecework.stages.fragment import Edit

FACTOR = 64
ALLOWANCE = 1024


class Cap:
    """The limit for one chain of steps, given the length of its input."""

    __slots__ = ("_length", "_limit", "_steps")

    def __init__(self, steps: str, length: int) -> None:
        self._steps = steps
        self._length = length
        self._limit = FACTOR * length + ALLOWANCE

    def check(self, length: int) -> None:
        if length > self._limit:
            raise LimitError(
                f"the tokenizer's {self._steps} grow {self._length:,} characters past {self._limit:,}, the "
                f"limit of {FACTOR} times as many plus {ALLOWANCE:,}; correct them in its file"
            )

    def checked(self, edits: Iterable[Edit], length: int) -> Iterator[Edit]:
        """The edits to a text of `length` characters, up to the first that makes it too long."""
        for edit in edits:
            start, end, replacement = edit
            length += len(replacement) - (end - start)
            self.check(length)
            yield edit
