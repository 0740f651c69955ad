"""How a tokenizer splits a text, in units that can be shown, and several such splits side by side.

A token may hold part of a character, so the unit is a `Group`: the fewest tokens in a row that make whole
characters. What a group says comes from its tokens' bytes. Spans only place it, because a span can leave
out whitespace, and normalizing or a missing byte can make the tokens differ from the text.
"""

from __future__ import annotations

import codecs
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from piecework.results import Piece
from piecework.tokenizer import Tokenizer


@dataclass(frozen=True, slots=True)
class Group:
    ids: tuple[int, ...]
    text: str
    """A byte that belongs to no character is a lone surrogate, as with `surrogateescape`."""
    start: int
    """With `end`, its place in the original text. Each group starts where the one before it ends."""
    end: int


@dataclass(frozen=True, slots=True)
class Segmentation:
    pieces: list[Piece]
    groups: list[Group]
    lossless: bool
    """Whether decoding, framing aside, gives the text back."""


Column = list[list[Group]]
"""For each split, its groups for one stretch of the text."""


def split_text(
    tokenizer: Tokenizer, text: str, *, add_special: bool = False, parse_special: bool = False
) -> Segmentation:
    pieces = tokenizer.pieces(text, add_special=add_special, parse_special=parse_special)
    decoded = tokenizer.decode_bytes(tokenizer.encode(text, parse_special=parse_special))
    return Segmentation(pieces, group_pieces(pieces, text), decoded == text.encode("utf-8", "surrogatepass"))


def group_pieces(pieces: Iterable[Piece], text: str) -> list[Group]:
    groups = []
    start = 0
    for run in _whole_characters(pieces):
        spelled = b"".join(piece.data for piece in run).decode("utf-8", "surrogateescape")
        span_end = max(piece.end for piece in run)
        end = max(start, span_end)
        # Take back the whitespace that a trimmed span left out. Framing, at (0, 0), takes no room.
        if span_end and start <= run[0].start and text.startswith(spelled, start):
            end = max(end, start + len(spelled))
        groups.append(Group(tuple(piece.id for piece in run), spelled, start, end))
        start = end
    return groups


def align(splits: Sequence[Sequence[Group]]) -> list[Column]:
    """Cut the splits of one text into columns, wherever all of them have a boundary.

    Groups that take no room at such a boundary, as framing does, get a column of their own.
    """
    cuts = sorted(set.intersection(*({0, *(group.end for group in groups)} for groups in splits)))
    columns: dict[tuple[int, bool], Column] = defaultdict(lambda: [[] for _ in splits])
    for row, groups in enumerate(splits):
        for group in groups:
            cut = cuts[bisect_right(cuts, group.start) - 1]
            columns[cut, group.end > cut][row].append(group)
    return [columns[place] for place in sorted(columns)]


def _whole_characters(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    run: list[Piece] = []
    for piece in pieces:
        unfinished, _ = decoder.getstate()
        if run and not (unfinished and b"\x80" <= piece.data[:1] <= b"\xbf"):
            yield run
            run = []
        run.append(piece)
        decoder.decode(piece.data)
    if run:
        yield run
