"""The splitters that only sort characters into classes, described once for the kernels and for exact cuts."""

from enum import IntEnum

from piecework.spec import patterns
from piecework.spec.steps import (
    Behavior,
    Digits,
    PatternSplit,
    Punctuation,
    Splitter,
    SplitWhitespace,
    WordsAndSymbols,
)
from piecework.unicode.sets import CharSet


class CharClass(IntEnum):
    """The numbers are those of native/steps/class_split.hpp. Runs of characters with no class are words."""

    REMOVED = 1
    ISOLATED = 2
    STARTS_WORD = 3
    ENDS_WORD = 4
    TOGETHER = 5


_OF_BEHAVIOR: dict[Behavior, CharClass] = {
    "removed": CharClass.REMOVED,
    "isolated": CharClass.ISOLATED,
    "merged_with_next": CharClass.STARTS_WORD,
    "merged_with_previous": CharClass.ENDS_WORD,
    "contiguous": CharClass.TOGETHER,
}


def char_classes(step: Splitter) -> dict[CharClass, CharSet] | None:
    """None for any other kind of splitter."""
    match step:
        case SplitWhitespace():
            return {CharClass.REMOVED: CharSet.named("whitespace")}
        case WordsAndSymbols():
            return {CharClass.REMOVED: CharSet.named("whitespace"), CharClass.TOGETHER: CharSet.named("word")}
        case Punctuation(behavior):
            return {_OF_BEHAVIOR[behavior]: CharSet.named("punctuation")}
        case Digits(individual):
            return {CharClass.ISOLATED if individual else CharClass.TOGETHER: CharSet.named("numeric")}
        case PatternSplit(pattern, behavior, False) if (
            pattern.dialect == "literal" and len(pattern.source) == 1
        ):
            return {_OF_BEHAVIOR[behavior]: CharSet.of(pattern.source)}
        case PatternSplit(patterns.WHITESPACE, behavior, False):
            return {_OF_BEHAVIOR[behavior]: CharSet.named("whitespace")}
        case _:
            return None
