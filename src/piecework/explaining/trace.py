"""What `Tokenizer.explain` returns. Every `start` and `end` indexes the text that the caller gave."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from piecework.results import Piece


@dataclass(frozen=True, slots=True)
class AddedMatch:
    """The text of an added token."""

    token: str
    id: int
    start: int
    end: int
    special: bool
    taken: bool
    """False for special text that stayed text, because `parse_special` is off."""


@dataclass(frozen=True, slots=True)
class Change:
    """What one step did to one place. An insertion has no `before`, and a deletion no `after`."""

    before: str
    after: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Stretch:
    """Text between two steps."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Step:
    """One normalizer or splitter."""

    description: str
    changes: tuple[Change, ...]
    result: tuple[Stretch, ...]
    """What it passes on. The added tokens that were taken before it are not among these."""
    to_bytes: bool = False
    """It only respells characters as bytes, in GPT-2's byte alphabet."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A token at some moment in the model's work. With no `id`, it is a spelling that is no token."""

    id: int | None
    token: str
    data: bytes
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Merge:
    """To play it, replace the symbols at `position` and the one after with `result`."""

    rank: int
    """Its place among all of the tokenizer's merges, from 1. Merges with equal scores share a rank."""
    position: int
    left: Symbol
    right: Symbol
    result: Symbol


@dataclass(frozen=True, slots=True)
class Merges:
    """How BPE went from `symbols` to a word's tokens."""

    kind: Literal["merges"] = field(default="merges", init=False)
    symbols: tuple[Symbol, ...]
    merges: tuple[Merge, ...]
    dropped: tuple[Symbol, ...]
    """Characters that the vocabulary lacks, and that no unknown token stands for."""
    whole_word: bool
    """The word is a token, and that decided. The merges show what would have happened otherwise."""


@dataclass(frozen=True, slots=True)
class Attempts:
    """The look-ups of WordPiece or a word-level model, in order. Those that failed have no `id`."""

    kind: Literal["attempts"] = field(default="attempts", init=False)
    attempts: tuple[Symbol, ...]
    too_long: bool
    """The word is over WordPiece's limit, so nothing was tried."""


@dataclass(frozen=True, slots=True)
class Edge:
    """A token that fits somewhere in a word: it spells `word.text[word_start:word_end]`, or is unknown."""

    symbol: Symbol
    score: float
    word_start: int
    word_end: int


@dataclass(frozen=True, slots=True)
class Route:
    """One way through a lattice, as indexes into its edges."""

    edges: tuple[int, ...]
    score: float


@dataclass(frozen=True, slots=True)
class Lattice:
    """Every token that Unigram could use in a word, the route that won, and the next best in order."""

    kind: Literal["lattice"] = field(default="lattice", init=False)
    edges: tuple[Edge, ...]
    best: Route
    runners_up: tuple[Route, ...]


@dataclass(frozen=True, slots=True)
class Word:
    """What the model made of one word, or of one part of a long word that no step reaches across."""

    text: str
    """As the model sees it."""
    start: int
    end: int
    continued: bool
    """To the model, this and the `Word` before it are one."""
    steps: Merges | Attempts | Lattice
    tokens: tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Loss:
    """One reason why decoding does not give the text back."""

    stage: Literal["input", "added tokens", "normalize", "split", "model", "decode"]
    description: str
    change: Change


@dataclass(frozen=True, slots=True)
class Trace:
    """Every stage of encoding one text, in order."""

    text: str
    algorithm: str
    model: str
    """The model in a few words."""
    vocab_size: int
    merge_count: int | None
    """How many merges a BPE has in all."""
    unknown_id: int | None
    byte_level: bool
    """Words and tokens are spelled in GPT-2's byte alphabet."""
    added: tuple[AddedMatch, ...]
    normalizers: tuple[Step, ...]
    splitters: tuple[Step, ...]
    words: tuple[Word, ...]
    framing: tuple[Piece | None, ...]
    """What `add_special` puts around the text, for which None stands, whether or not it was asked for."""
    add_special: bool
    pieces: tuple[Piece, ...]
    decoded: str
    """From the IDs without the framing."""
    losses: tuple[Loss, ...]

    @property
    def ids(self) -> list[int]:
        """The same as `encode`'s."""
        return [piece.id for piece in self.pieces]

    @property
    def lossless(self) -> bool:
        return self.decoded == self.text

    def to_dict(self) -> dict[str, Any]:
        """All of the above as JSON's types. Each `data` becomes `hex`."""
        return {**_plain(self), "ids": self.ids, "lossless": self.lossless}


def _plain(value: Any) -> Any:
    if isinstance(value, Piece) or is_dataclass(value):
        names = value._fields if isinstance(value, Piece) else [each.name for each in fields(value)]
        return {"hex" if name == "data" else name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.hex() if isinstance(value, bytes) else value
