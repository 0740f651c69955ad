"""Compile split patterns, and chains of them, to automata, which the kernels run and exact cuts come from.

    pattern --> syntax tree --> graph of tests --> bimachine

`regex` stays the definition, and runs whatever does not compile.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from piecework import unicode
from piecework.errors import FormatError, LimitError
from piecework.spec.patterns import WHITESPACE, Pattern
from piecework.spec.steps import Digits, PatternSplit, Punctuation, Splitter, SplitWhitespace
from piecework.stages.automata.bimachine import AFTER_EMPTY, REMOVED, STARTS, Bimachine
from piecework.stages.char_classes import char_classes

__all__ = ["AFTER_EMPTY", "MOST_PATTERNS", "REMOVED", "STARTS", "Bimachine", "Group", "groups", "matcher"]

MOST_PATTERNS = 16
"""Among one Spec's splitters, and likewise its normalizers, since each may take seconds to compile."""


class Group(NamedTuple):
    """Neighbouring splitters that one automaton runs, or else a single splitter."""

    steps: tuple[Splitter, ...]
    machine: Bimachine | None = None

    @property
    def finds_words(self) -> bool:
        """Whether it cuts ordinary text at each space, so that its pieces are worth caching."""
        return self.machine is not None and any(mark & STARTS for mark in self.machine.marks("to be")[2:4])


def groups(steps: Sequence[Splitter]) -> Iterator[Group]:
    """From the last splitter back, since whoever meets one that it cannot use needs no earlier one."""
    left = MOST_PATTERNS
    for chains, backwards in groupby(reversed(steps), lambda step: _as_split(step) is not None):
        run = tuple(backwards)[::-1]
        if chains and len(run) <= left and (machine := _compiled(run)):
            left -= len(run)
            yield Group(run, machine)
            continue
        for step in reversed(run):
            machine = _compiled((step,)) if chains and left else None
            left -= machine is not None
            yield Group((step,), machine)


def matcher(pattern: Pattern) -> Bimachine | None:
    """Marks each match as removed. None if one may be empty at a text's end, where no mark can show it."""
    if (machine := _machine((PatternSplit(pattern, "removed"),))) is None:
        return None
    from piecework.stages.automata.compiler import may_match_at_the_end

    return None if may_match_at_the_end(pattern, machine.classes) else machine


def _compiled(steps: tuple[Splitter, ...]) -> Bimachine | None:
    """None too if sorting characters into classes does it all."""
    if all(char_classes(step) is not None for step in steps):
        return None
    return _machine(tuple(filter(None, map(_as_split, steps))))


@lru_cache(maxsize=2 * MOST_PATTERNS)
def _machine(splits: tuple[PatternSplit, ...]) -> Bimachine | None:
    from piecework.stages.automata.compiler import compile_splits  # a first load may well do without it
    from piecework.stages.automata.syntax import Unsupported

    try:
        return compile_splits(splits)
    except (Unsupported, RecursionError, FormatError, LimitError):  # the stages report a bad pattern
        return None


def _as_split(step: Splitter) -> PatternSplit | None:
    match step:
        case PatternSplit():
            return step
        case Digits(individual):
            return PatternSplit(_one_of("numeric"), "isolated" if individual else "contiguous")
        case Punctuation(behavior):
            return PatternSplit(_one_of("punctuation"), behavior)
        case SplitWhitespace():
            return PatternSplit(WHITESPACE, "removed")
        case _:
            return None


def _one_of(name: str) -> Pattern:
    return Pattern(f"[{unicode.class_body(unicode.ranges(name))}]")
