"""Splitters to native steps, with the word cache in its place among them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from piecework import unicode
from piecework.engine.compile.tables import class_table, lead_bytes
from piecework.engine.parts import CLASSIFIER, Part
from piecework.spec import patterns
from piecework.spec.steps import Digits, PrefixSpace, Split, Splitter

_AFTER_SPACE, _AFTER_ANY, _BY_CASE = range(3)
_ISOLATED, _TOGETHER = 2, 3


class _Rules(NamedTuple):
    """See native/steps/pattern_scanner.hpp."""

    words: int
    most_digits: int = 3
    contractions: bool = True
    whole_final_space: bool = False


_SCANNERS = {
    patterns.GPT2: _Rules(_AFTER_SPACE),
    patterns.CL100K: _Rules(_AFTER_ANY, whole_final_space=True),
    patterns.LLAMA3: _Rules(_AFTER_ANY),
    patterns.QWEN: _Rules(_AFTER_ANY, most_digits=1),
    patterns.O200K: _Rules(_BY_CASE),
    patterns.TEKKEN: _Rules(_BY_CASE, most_digits=1, contractions=False),
}


def splitter_steps(steps: Sequence[Splitter]) -> tuple[int, list[Part]]:
    """How many of the first splitters Python must run, and native steps for the rest.

    The cache sits at the scanner, so that what follows runs only for new words; without one, at the end.
    """
    parts: list[Part] = []
    cached = False
    for step in reversed(steps):
        part = _step(step)
        if part is None or (cached and part.kind == "CachedWords"):
            break
        cached |= part.kind == "CachedWords"
        parts.insert(0, part)
    return len(steps) - len(parts), parts if cached else [*parts, Part("CachedWords", None)]


def _step(step: Splitter) -> Part | None:
    match step:
        case Split(pattern, "isolated") if pattern in _SCANNERS:
            return Part(
                "CachedWords", Part("PatternScanner", CLASSIFIER, _pattern_classes(), *_SCANNERS[pattern])
            )
        case PrefixSpace():
            return Part("Prefix", b" ")
        case Digits(individual):
            digits = unicode.ranges("numeric")
            classes = class_table([(digits, _ISOLATED if individual else _TOGETHER)])
            return Part("ClassSplit", CLASSIFIER, classes, lead_bytes(digits))
        case _:
            return None


@cache
def _pattern_classes() -> Part:
    classes = {"Lu": 1, "Lt": 1, "Ll": 2, "Lm": 3, "Lo": 3, "M": 4, "N": 5, "whitespace": 6}
    named = [(unicode.ranges(name), value) for name, value in classes.items()]
    return class_table([*named, (unicode.ranges_of("\r\n"), 7)])
