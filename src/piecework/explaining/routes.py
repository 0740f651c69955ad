"""The best few ways through a Unigram lattice. The winner is the model's own; this finds its rivals."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from piecework.explaining.trace import Edge, Lattice, Route

RUNNERS_UP = 3


class _Way(NamedTuple):
    """A route from the word's start, as its last edge and the way to that edge."""

    score: float
    edge: int
    rest: "_Way | None"


def lattice_of(edges: Sequence[Edge], taken: Iterable[tuple[int, int]]) -> Lattice:
    """`edges` are in order of start. `taken` has the spans of the winning ones."""
    numbers = {(edge.word_start, edge.word_end): number for number, edge in enumerate(edges)}
    won = tuple(numbers[span] for span in taken)
    score = 0.0
    for number in won:  # not `sum`, which rounds differently from one Python to the next
        score += edges[number].score
    rivals = (route for route in _best_routes(edges, edges[won[-1]].word_end) if route.edges != won)
    return Lattice(tuple(edges), Route(won, score), tuple(islice(rivals, RUNNERS_UP)))


def _best_routes(edges: Sequence[Edge], length: int) -> Iterator[Route]:
    ways = defaultdict[int, list[_Way]](list, {0: [_Way(0.0, -1, None)]})
    for number, edge in enumerate(edges):
        longer = [_Way(way.score + edge.score, number, way) for way in ways[edge.word_start]]
        ways[edge.word_end] = heapq.nlargest(
            RUNNERS_UP + 1, ways[edge.word_end] + longer, key=lambda way: way.score
        )
    for last in ways[length]:
        way, backwards = last, []
        while way.rest:
            backwards.append(way.edge)
            way = way.rest
        yield Route(tuple(reversed(backwards)), last.score)
