"""Shorten a text to a budget, keeping its start, its end or both.

The result is the original's own characters, cut between graphemes, and counts within the budget as it stands.
"""

from functools import partial

from piecework.errors import InputError
from piecework.text.budget import QUOTED, Budget, Encoder
from piecework.text.graphemes import Graphemes
from piecework.text.search import Search

KEEPS = ("start", "end", "both")


def truncate(
    encoder: Encoder, text: str, max_tokens: int, keep: str, add_special: bool, parse_special: bool
) -> str:
    head, tail = kept_ends(encoder, text, max_tokens, keep, add_special, parse_special)
    return text if head == tail else text[:head] + text[tail:]


def kept_ends(
    encoder: Encoder, text: str, max_tokens: int, keep: str, add_special: bool, parse_special: bool
) -> tuple[int, int]:
    """Where the kept start stops and the kept end begins. They are equal if the whole text fits."""
    if keep not in KEEPS:
        raise InputError(f"keep={keep!r:.40} is not a part of the text; use 'start', 'end' or 'both'")
    budget = Budget(encoder, max_tokens, add_special, parse_special)
    graphemes, size = Graphemes(text), len(text)
    search = partial(Search, budget.count, text, graphemes)
    head = 0 if keep == "end" else search(0, size, budget.room).thorough()
    tail = size if keep == "start" or head == size else search(size, 0, budget.room).thorough()
    if head == size or tail == 0:
        return size, size
    if head == 0 and tail == size:
        if keep == "end":
            raise budget.too_small(text[graphemes.floor(size - 1, max(size - QUOTED - 1, 0)) :], "at the end")
        raise budget.too_small(text[: graphemes.ceiling(1, min(QUOTED + 1, size))], "at the start")
    if head == 0 or tail == size:
        return head, tail
    first, last = graphemes.ceiling(1, head), graphemes.floor(size - 1, tail)
    if budget.count(text[:first] + text[last:]) > budget.room:
        return head, size
    return _share(budget, text, search, first, last)


def _share(budget: Budget, text: str, search: partial[Search], head: int, tail: int) -> tuple[int, int]:
    """Grow two ends that fit together: the start to half the room, the end, then the start into the rest."""
    half = search(0, tail, (budget.room + 1) // 2).quick()
    if budget.count(text[:half] + text[tail:]) > budget.room:
        half = search(0, half, budget.room, text[tail:]).quick()
    head = max(head, half)
    tail = min(tail, search(len(text), head, budget.room, text[:head]).thorough())
    return max(head, search(0, tail, budget.room, text[tail:]).thorough()), tail
