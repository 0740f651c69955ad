"""The loop that all three kinds of BPE share: join neighbours while any pair has a rank.

The lowest rank wins, and ties go left: with only "aa" ranked, "aaa" becomes "aa", "a". A heap of candidates
keeps this from being quadratic. As in tokenizers, a candidate stands while the pair now in its place joins
into the same ID. Unless tokens share an ID or a merge adds no text, that is while neither half has changed.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

from piecework.stages.tokens import Segment

Join = Callable[[int, int], tuple[int, int] | None]
"""From two neighbours' IDs to the rank of their merge and the ID that it gives."""

Skip = Callable[[], bool]
"""For dropout: whether to pass over the best candidate. It comes up again after the next merge."""


class Joined(NamedTuple):
    """One merge."""

    rank: int
    place: int
    """Of its first symbol, among those that the word began with."""
    left: Segment
    right: Segment
    result: Segment


def merge(live: dict[int, Segment], join: Join, skip: Skip | None = None) -> Iterator[Joined]:
    """Merge `live`, which maps the places 0, 1, 2... to symbols, in place. Yields each merge once made."""
    before = list(range(-1, len(live)))
    after = list(range(1, len(live) + 1))
    candidates: list[tuple[int, int, int]] = []
    skipped: list[tuple[int, int, int]] = []

    def joined(at: int) -> tuple[int, int] | None:
        return join(live[at].id, live[after[at]].id) if at in live and after[at] in live else None

    def offer(at: int) -> None:
        if found := joined(at):
            heapq.heappush(candidates, (found[0], at, found[1]))

    for at in range(len(live)):
        offer(at)
    while candidates:
        rank, at, id = candidate = heapq.heappop(candidates)
        if not (found := joined(at)) or found[1] != id:
            continue
        if skip and skip():
            skipped.append(candidate)
            continue
        while skipped:
            heapq.heappush(candidates, skipped.pop())
        left, right = live[at], live.pop(after[at])
        # An unknown that waited for fallback bytes comes after them, though its text comes before.
        live[at] = Segment(id, min(left.start, right.start), max(left.end, right.end))
        after[at] = after[after[at]]
        before[after[at]] = at
        offer(before[at])
        offer(at)
        yield Joined(rank, at, left, right, live[at])
