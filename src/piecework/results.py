"""The plain values that a `Tokenizer` returns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Piece(NamedTuple):
    """One token of an encoded text."""

    id: int
    token: str
    """Its spelling in the vocabulary; for byte-level tokens, in GPT-2's byte alphabet."""
    data: bytes
    """The bytes that it stands for, which may be part of a character."""
    start: int
    """With `end`, its span in the Python string. Tokens that share a character share its span."""
    end: int


class Entry(NamedTuple):
    """One row of a vocabulary."""

    id: int
    token: str
    data: bytes
    kind: Literal["normal", "added", "special"]


class Stage(NamedTuple):
    """One step of a tokenizer's pipeline."""

    role: str
    """One of "added tokens", "normalize", "split", "model", "frame" and "decode"."""
    description: str
    native: bool
    """Whether it runs on a kernel, rather than in Python."""


class Info(NamedTuple):
    """What a tokenizer is, and how it runs here."""

    name: str
    files: tuple[str, ...]
    """The files that it was read from; none for a built-in."""
    format: str
    algorithm: str
    vocab_size: int
    fingerprint: str
    kernel: str
    stages: tuple[Stage, ...]


class Batch:
    """The IDs of many texts, in one flat array. Row `i` is `ids[row_starts[i] : row_starts[i + 1]]`."""

    __slots__ = ("ids", "row_starts")

    def __init__(self, ids: NDArray[np.uint32], row_starts: NDArray[np.int64]) -> None:
        self.ids = ids
        self.row_starts = row_starts

    def __len__(self) -> int:
        return len(self.row_starts) - 1

    def __getitem__(self, row: int) -> NDArray[np.uint32]:
        """One text's IDs, as a view of `ids`."""
        row = range(len(self))[row]
        return self.ids[self.row_starts[row] : self.row_starts[row + 1]]

    def __iter__(self) -> Iterator[NDArray[np.uint32]]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} texts, {len(self.ids):,} tokens>"

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in self]
