"""Cuts from a pattern's automaton.

A cut between two characters leaves every mark as it was if, whatever surrounds them, the first is read as if
the text ended after it, and the second as if the text began with it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from itertools import combinations, product

from piecework.stages.automata import AFTER_EMPTY, REMOVED, STARTS, Bimachine
from piecework.stages.cuts.rule import CutRule
from piecework.unicode.sets import EVERY

_USUAL = "e" * 16 + " " * 16 + "漢" * 4 + "я" * 4 + "E1..,\n\n。▁"
"""Only a few rules are kept: those that cut most often between characters as common as these."""

Allows = Callable[[int, int], bool]
"""Given the marks of two neighbours, whether to cut between them."""


def before_automaton(machine: Bimachine, later: Sequence[CutRule], finds_words: bool) -> Iterator[CutRule]:
    """Where it ends a piece, and the later steps' cuts where it does not mind them."""
    own = _rules(machine, lambda before, after: bool(after & STARTS or after & before & REMOVED), 4)
    if finds_words:
        yield from own
    if later:
        for harmless in _rules(machine, lambda before, after: True, 1):
            yield from (_both(rule, harmless) for rule in later)
    yield from own


def before_replacement(machine: Bimachine, content: str, rule: CutRule) -> Iterator[CutRule]:
    """`machine` marks the matches that `content` replaces. What comes before a cut is no part of one."""
    replaced = REMOVED | AFTER_EMPTY

    def starts_match(before: int, after: int) -> bool:
        return not before & REMOVED and bool(after & replaced)

    if content and content[0] in rule.after:
        yield from (_both(CutRule(rule.before, EVERY), found) for found in _rules(machine, starts_match, 1))
    for found in _rules(machine, lambda before, after: not (before & REMOVED or after & replaced), 1):
        yield _both(rule, found)


def _both(rule: CutRule, other: CutRule) -> CutRule:
    return CutRule(rule.before_chars & other.before_chars, rule.after & other.after)


def _rules(machine: Bimachine, allows: Allows, most: int) -> Iterator[CutRule]:
    """Each adds as many of the usual cuts as it can to those of the earlier ones."""
    classes = machine.classes
    befores = _exact_pairs(machine, allows)
    kinds = list(dict.fromkeys(befores.values()))
    options = [
        (firsts, {second for second in befores if firsts <= befores[second]})
        for firsts in dict.fromkeys([*kinds, *(one & other for one, other in combinations(kinds[:32], 2))])
        if firsts
    ]
    wanted = Counter(product(map(classes.of, _USUAL), repeat=2))

    def gain(option: tuple[Set[int], Set[int]]) -> tuple[int, int]:
        firsts, seconds = option
        usual = sum(
            count for (first, second), count in wanted.items() if first in firsts and second in seconds
        )
        return usual, len(firsts) * len(seconds)

    for place in range(most if options else 0):
        firsts, seconds = best = max(options, key=gain)
        if place and not gain(best)[0]:
            return
        for pair in product(firsts, seconds):
            del wanted[pair]
        yield CutRule(classes.members(firsts), classes.members(seconds))


def _exact_pairs(machine: Bimachine, allows: Allows) -> dict[int, frozenset[int]]:
    """By class, the classes that may stand before it at a cut."""
    backward, forward = machine.backward, machine.forward
    arrivals = [set(moves.values()) for moves in forward]

    @cache
    def starts_afresh(earlier: int, later: int) -> bool:
        fresh = forward[later][0]
        return all(
            (move := forward[later][state]).state == fresh.state
            and move.marks | STARTS == fresh.marks
            and allows(marks, move.marks)
            for state, marks in arrivals[earlier]
        )

    @cache
    def may_precede(later: int) -> frozenset[int]:
        rows = enumerate(zip(backward[later], backward[0], strict=True))
        return frozenset(a for a, (mid, last) in rows if mid == last and starts_afresh(mid, later))

    return {
        number: frozenset.intersection(*map(may_precede, set(states)))
        for number, states in enumerate(zip(*backward, strict=True))
    }
