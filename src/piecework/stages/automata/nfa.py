"""A tree as a graph of nodes, in which every choice is a test: can that node match from here?

Alternatives, repeats, look-around and atomic groups all come down to this. A backtracking engine finds the
answers by trying. Given the answers, the path through the graph is fixed.
"""

from collections.abc import Set
from typing import NamedTuple

from piecework.stages.automata.syntax import (
    Ahead,
    Atom,
    Atomic,
    Behind,
    Choice,
    Repeat,
    Sequence,
    Tree,
    Unsupported,
)

MOST_NODES = 4096

FAIL, ACCEPT = 0, 1
"""The numbers of two nodes that every graph has."""


class Read(NamedTuple):
    atom: Atom
    then: int


class Test(NamedTuple):
    condition: int | Atom
    """A node that must be able to match from here, or an atom that must match the character before."""
    then: int
    otherwise: int


class Nfa:
    def __init__(self, tree: Tree) -> None:
        self._nodes: list[Read | Test | None] = [None, None]
        self._numbers: dict[Read | Test, int] = {}
        self._work = 0
        (self.start,) = self._build(tree, (ACCEPT,))
        self.reads = {number: node for number, node in enumerate(self._nodes) if isinstance(node, Read)}
        tests = (node.condition for node in self._nodes if isinstance(node, Test))
        self.behind = frozenset(condition for condition in tests if isinstance(condition, Atom))
        """The atoms that look behind."""

    def __len__(self) -> int:
        return len(self._nodes)

    def paths(self, live: Set[int], behind: Set[Atom]) -> dict[int, int]:
        """Where the start, and what follows each `Read`, leads from one place in a text: to the `Read` that
        takes the next character, or to ACCEPT or FAIL.

        `live` has each `Read` that can match from that place, and `behind` what matches the character before.
        """
        found = dict.fromkeys(self.reads, FAIL) | {number: number for number in (FAIL, ACCEPT, *live)}

        def follow(number: int) -> int:
            if number not in found:
                test = self._nodes[number]
                assert isinstance(test, Test)
                condition = test.condition
                holds = condition in behind if isinstance(condition, Atom) else follow(condition) != FAIL
                found[number] = follow(test.then if holds else test.otherwise)
            return found[number]

        follow(self.start)
        for read in self.reads.values():
            if read.then not in found:
                follow(read.then)
        return found

    def _build(self, tree: Tree, thens: tuple[int, ...]) -> tuple[int, ...]:
        """For each of `thens`, a node that matches the tree and goes on there.

        All make the choices that the first would. So an atomic group puts ACCEPT in front of the others.
        """
        if (work := self._work + len(thens)) > 8 * MOST_NODES:
            raise Unsupported
        self._work = work
        match tree:
            case Atom():
                return tuple(self._number(Read(tree, then)) for then in thens)
            case Sequence(items):
                for item in reversed(items):
                    thens = self._build(item, thens)
                return thens
            case Choice(options):
                *earlier, later = (self._build(option, thens) for option in options)
                for preferred in reversed(earlier):
                    later = tuple(map(self._number, _either(preferred, later)))
                return later
            case Repeat():
                return self._repeat(tree, thens)
            case Atomic(item):
                return self._build(item, (ACCEPT, *thens))[1:]
            case Ahead(item, negated) | Behind(item, negated):
                condition = tree.item if isinstance(tree, Behind) else self._build(item, (ACCEPT,))[0]
                branches = ((FAIL, then) if negated else (then, FAIL) for then in thens)
                return tuple(self._number(Test(condition, *each)) for each in branches)

    def _repeat(self, repeat: Repeat, thens: tuple[int, ...]) -> tuple[int, ...]:
        def again_or_on(after: tuple[int, ...]) -> list[Test]:
            again = self._build(repeat.item, after)
            return _either(thens, again) if repeat.lazy else _either(again, thens)

        rest = thens
        if repeat.most is None:
            rest = tuple(range(len(self._nodes), len(self._nodes) + len(thens)))
            self._nodes += [None] * len(thens)
            self._nodes[rest[0] : rest[-1] + 1] = again_or_on(rest)
        else:
            for _ in range(repeat.most - repeat.least):
                rest = tuple(map(self._number, again_or_on(rest)))
        for _ in range(repeat.least):
            rest = self._build(repeat.item, rest)
        return rest

    def _number(self, node: Read | Test) -> int:
        if node not in self._numbers:
            if len(self._nodes) >= MOST_NODES:
                raise Unsupported
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]


def _either(preferred: tuple[int, ...], others: tuple[int, ...]) -> list[Test]:
    return [Test(preferred[0], *pair) for pair in zip(preferred, others, strict=True)]
