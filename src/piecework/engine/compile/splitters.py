"""Splitters to native steps."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from piecework import unicode
from piecework.engine.compile.automaton import automaton
from piecework.engine.compile.normalizers import (
    ANY_OPENING,
    ANY_TEXT,
    DOCUMENT_OPENING,
    MOST_NATIVE_STEPS,
    spelled_bytes,
)
from piecework.engine.compile.tables import class_table, lead_bytes
from piecework.engine.components import CLASSIFIER, Component
from piecework.spec import patterns
from piecework.spec.steps import Metaspace, PatternSplit, PrefixSpace, SpellBytes, Splitter, SplitWhitespace
from piecework.stages import automata
from piecework.stages.char_classes import CharClass, char_classes
from piecework.unicode.sets import CharSet

_AFTER_SPACE, _AFTER_ANY, _BY_CASE = range(3)
_WHITESPACE = CharSet.named("whitespace")


class _Rules(NamedTuple):
    """See native/steps/pattern_scanner.hpp."""

    family: int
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
"""Written by hand, and faster than these patterns' automata."""


def splitter_steps(steps: Sequence[Splitter], *, sees_start: bool) -> tuple[int, list[Component]]:
    """How many of the first splitters Python must run, and native steps for the rest.

    `sees_start` is whether the first splitter can tell natively that a text starts at the original's start.
    """
    match steps:
        case [SplitWhitespace(), Metaspace(marker, "always", True)] if marker not in _WHITESPACE:
            # No space is left to replace, and a marker in front changes no boundary, so one pass will do.
            classes = {CharClass.REMOVED: _WHITESPACE, CharClass.STARTS_WORD: CharSet.of(marker)}
            return 0, [_class_split(classes), Component("Prefix", marker.encode(), True, ANY_TEXT)]
    parts: list[Component] = []
    place = len(steps)
    for group in automata.groups(steps):
        first = place == len(group.steps)
        more = _scanning(group) or _steps(group.steps[0], first=first, sees_start=sees_start)
        if more is None or len(steps) - place >= MOST_NATIVE_STEPS:
            break
        parts = more + uncached(parts) if more[0].kind == "CachedWords" else more + parts
        place -= len(group.steps)
    return place, parts


def uncached(steps: list[Component]) -> list[Component]:
    """Of a cache, only the splitting by a pattern remains."""
    return [
        Component("EachWord", step.arguments[0]) if step.kind == "CachedWords" else step
        for step in steps
        if step.kind not in ("CachedWords", "CachedParts", "RunningSum", "DraftWord")
        or any(getattr(each, "kind", "") in ("Automaton", "PatternScanner") for each in step.arguments)
    ]


def _scanning(group: automata.Group) -> list[Component] | None:
    if group.machine is None:
        return None
    match group.steps:
        case [PatternSplit(pattern, "isolated")] if pattern in _SCANNERS:
            scanner = Component("PatternScanner", CLASSIFIER, _pattern_classes(), *_SCANNERS[pattern])
        case _:
            scanner = automaton(group.machine)
    return [Component("CachedWords", scanner, False) if group.finds_words else Component("EachWord", scanner)]


def _steps(step: Splitter, *, first: bool, sees_start: bool) -> list[Component] | None:
    if (classes := char_classes(step)) is not None:
        return [_class_split(classes)]
    match step:
        case SpellBytes():
            return [spelled_bytes()]
        case PrefixSpace():
            return [Component("Prefix", b" ", True, ANY_TEXT)]
        case Metaspace(marker, prepend, split) if prepend != "first" or (first and sees_start):
            opening = DOCUMENT_OPENING if prepend == "first" else ANY_OPENING if first else ANY_TEXT
            return [
                Component("ReplaceText", b" ", marker.encode(), False),
                *[Component("Prefix", marker.encode(), True, opening)] * (prepend != "never"),
                *[_class_split({CharClass.STARTS_WORD: CharSet.of(marker)})] * split,
            ]
        case _:
            return None


def _class_split(classes: Mapping[CharClass, CharSet]) -> Component:
    ranges = [(members.ranges(), int(kind)) for kind, members in classes.items()]
    leads = b"".join(lead_bytes(spans) for spans, _ in ranges)
    return Component("ClassSplit", CLASSIFIER, class_table(ranges), leads)


@cache
def _pattern_classes() -> Component:
    classes = {"Lu": 1, "Lt": 1, "Ll": 2, "Lm": 3, "Lo": 3, "M": 4, "N": 5, "whitespace": 6}
    named = [(unicode.ranges(name), value) for name, value in classes.items()]
    return class_table([*named, (unicode.ranges_of("\r\n"), 7)])
