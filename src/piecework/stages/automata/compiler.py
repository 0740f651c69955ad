"""From split patterns to a bimachine, by following every state that some text reaches."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, reduce
from typing import Generic, TypeVar

from piecework.spec.patterns import Pattern
from piecework.spec.steps import Behavior, PatternSplit
from piecework.stages.automata.bimachine import AFTER_EMPTY, REMOVED, STARTS, Bimachine, Move
from piecework.stages.automata.classes import Classes
from piecework.stages.automata.nfa import ACCEPT, FAIL, Nfa
from piecework.stages.automata.syntax import Atom, Unsupported, atoms_in, parse
from piecework.stages.split import joins

MOST_ATOMS = 256
MOST_WIDE_CLASSES = 64
"""Of those with no ASCII member. The kernel has a byte for each."""
MOST_STATES = 4096
"""In either direction."""
MOST_ENTRIES = 1 << 21
"""Backward states times forward ones."""
_MOST_WORK = 1 << 23
"""Backward states times the work of leaving one. It keeps compiling to seconds."""

State = TypeVar("State", bound=Hashable)
Backward = TypeVar("Backward", bound=Hashable)
Forward = TypeVar("Forward", bound=Hashable)


def compile_splits(splits: Sequence[PatternSplit]) -> Bimachine:
    """Raises Unsupported, or what `matching` does for a bad pattern."""
    trees = [parse(split.pattern) for split in splits]
    atoms = list(dict.fromkeys(atom for tree in trees for atom in atoms_in(tree)))
    if len(atoms) > MOST_ATOMS:
        raise Unsupported
    classes = Classes(atoms)
    if sum(spans[0][0] >= 128 for spans in classes.ranges) > MOST_WIDE_CLASSES:
        raise Unsupported
    each = zip(map(Nfa, trees), splits, strict=True)
    return reduce(_chained, (_splitting(classes, nfa, split.behavior, split.invert) for nfa, split in each))


def may_match_at_the_end(pattern: Pattern, classes: Classes) -> bool:
    nfa = Nfa(parse(pattern))
    lasts = {atoms & nfa.behind for atoms in classes.atoms}
    return any(nfa.paths(set(), last)[nfa.start] != FAIL for last in lasts)


def _splitting(classes: Classes, nfa: Nfa, behavior: Behavior, invert: bool) -> Bimachine:
    """Twin: `matching.find`, and `split` on its matches."""
    Ahead = tuple[frozenset[int], frozenset[Atom]]  # the live nodes, and what looking behind will see here
    Place = tuple[int, frozenset[Atom]]  # where the match goes on (FAIL in a gap), and what lies behind
    by_class = [[item for item in nfa.reads.items() if item[1].atom in atoms] for atoms in classes.atoms]
    seen = [atoms & nfa.behind for atoms in classes.atoms]
    paths = cache(nfa.paths)

    def backward(after: Ahead | None) -> Iterable[Ahead]:
        for reads, behind in zip(by_class, seen, strict=True):
            leads = paths(after[0] if after else frozenset(), behind)
            yield frozenset([number for number, read in reads if leads[read.then] != FAIL]), behind

    def forward(place: Place | None, ahead: Ahead) -> tuple[Place, int]:
        node, behind = place or (FAIL, frozenset())
        leads = paths(ahead[0], behind)
        begun: list[bool] = []  # whether each thing that starts here is a match
        if (taken := leads[node]) not in nfa.reads:
            if (taken := leads[nfa.start]) in nfa.reads:
                begun = [True]
            elif node != FAIL:
                begun = [False]
            elif taken == ACCEPT:
                begun = [True, False]
        starts, was_match = place is None, node != FAIL
        for is_match in begun:
            starts |= not joins(behavior, was_match != invert, is_match != invert)
            was_match = is_match
        marks = STARTS * starts
        if behavior == "removed":
            marks |= REMOVED * (was_match != invert) | AFTER_EMPTY * (len(begun) == 2 and not invert)
        return (nfa.reads[taken].then if was_match else FAIL, ahead[1]), marks

    return _explored(classes, backward, forward, len(nfa) * len(set(seen)) + sum(map(len, by_class)))


def _chained(first: Bimachine, second: Bimachine) -> Bimachine:
    """Splits each piece that the first keeps as the second does. Both must have the same classes.

    Where a piece ends depends on the first's forward state, which is not known on the way back. So a backward
    state holds the second's for each of those.
    """
    Ahead = tuple[int, tuple[int, ...]]

    @cache
    def by_state(ahead: Ahead) -> dict[int, int]:
        return dict(zip(first.forward[ahead[0]], ahead[1], strict=True))

    def backward(after: Ahead | None) -> Iterable[Ahead]:
        later, inners = (after[0], by_state(after)) if after else (0, {})
        rows = {
            state: second.backward[inners[state]]
            for state, move in first.forward[later].items()
            if not move.marks & STARTS
        }
        for number, outer in enumerate(first.backward[later]):
            moves = first.forward[outer].values()
            yield outer, tuple([rows.get(move.state, second.backward[0])[number] for move in moves])

    def forward(states: tuple[int, int] | None, ahead: Ahead) -> tuple[tuple[int, int], int]:
        outer, inner = states or (0, 0)
        move = first.forward[ahead[0]][outer]
        if move.marks & REMOVED:
            return (move.state, 0), move.marks
        inner, marks = second.forward[by_state(ahead)[outer]][0 if move.marks & STARTS else inner]
        return (move.state, inner), marks

    return _explored(first.classes, backward, forward, len(first.classes) * max(map(len, first.forward)))


def _explored(
    classes: Classes,
    backward: Callable[[Backward | None], Iterable[Backward]],
    forward: Callable[[Forward | None, Backward], tuple[Forward, int]],
    work: int,
) -> Bimachine:
    """Numbers the states that texts reach. In each direction the first is None."""
    aheads = _Numbering[Backward](min(MOST_STATES, _MOST_WORK // work))
    rows = [list(map(aheads.number, backward(ahead))) for ahead in aheads.values]  # which grows meanwhile
    followers: list[list[int]] = [[] for _ in rows]
    for later, row in enumerate(rows[1:], 1):
        for state in set(row):
            followers[state].append(later)

    places = _Numbering[Forward](min(MOST_STATES, MOST_ENTRIES // len(rows)))
    moves: list[dict[int, Move]] = [{} for _ in rows]
    reached: list[set[int]] = [set() for _ in rows]
    pending = [(state, 0) for state in range(1, len(rows))]
    while pending:
        state, place = pending.pop()
        if place not in moves[state] and (ahead := aheads.values[state]) is not None:
            after, marks = forward(places.values[place], ahead)
            move = moves[state][place] = Move(places.number(after), marks)
            if move.state not in reached[state]:
                reached[state].add(move.state)
                pending += [(later, move.state) for later in followers[state]]
    return Bimachine(classes, rows, moves)


class _Numbering(Generic[State]):
    def __init__(self, most: int) -> None:
        self._most = most
        self.values: list[State | None] = [None]
        self._numbers: dict[State, int] = {}

    def number(self, value: State) -> int:
        if (number := self._numbers.setdefault(value, len(self.values))) == len(self.values):
            if number >= self._most:
                raise Unsupported
            self.values.append(value)
        return number
