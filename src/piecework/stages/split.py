"""Splitters cut a fragment into words. Each runs on the output of the one before, a piece at a time."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from piecework import unicode
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    Behavior,
    Digits,
    FixedLength,
    Metaspace,
    PatternSplit,
    PrefixSpace,
    Punctuation,
    Scripts,
    SpellBytes,
    Splitter,
    SplitWhitespace,
    WordsAndSymbols,
)
from piecework.stages import matching
from piecework.stages.fragment import Fragment, Span
from piecework.stages.growth import Cap
from piecework.stages.normalize import spell_bytes
from piecework.unicode import scripts


def split(steps: Iterable[Splitter], fragment: Fragment) -> list[Fragment]:
    """None of the words is empty."""
    cap = Cap("pre-tokenizers", len(fragment.text))
    words = [fragment] if fragment.text else []
    for step in steps:
        words = [part for word in words for part in _apply(step, word)]
        cap.check(sum(len(word.text) for word in words))
    return words


def _apply(step: Splitter, fragment: Fragment) -> Iterable[Fragment]:
    text = fragment.text
    match step:
        case SpellBytes():
            return [spell_bytes(fragment)]
        case PrefixSpace():
            return [fragment if text.startswith(" ") else fragment.edited([(0, 0, " ")])]
        case PatternSplit(pattern, behavior, invert):
            return _cut(fragment, matching.find(pattern, text), behavior, invert)
        case Digits(individual):
            return _cut(fragment, _members("numeric", text), "isolated" if individual else "contiguous")
        case Punctuation(behavior):
            return _cut(fragment, _members("punctuation", text), behavior)
        case SplitWhitespace():
            return _cut(fragment, _members("whitespace", text), "removed")
        case WordsAndSymbols():
            return [fragment.cut(*found.span()) for found in _words_and_symbols().finditer(text)]
        case Metaspace():
            return _metaspace(step, fragment)
        case Scripts():
            # As in tokenizers, what comes before the first character with a script is dropped.
            return [fragment.cut(start, end) for start, end in pairwise([*scripts.starts(text), len(text)])]
        case FixedLength(length):
            return [fragment.cut(start, start + length) for start in range(0, len(text), length)]


def _members(name: str, text: str) -> Iterator[Span]:
    return (found.span() for found in unicode.pattern(name).finditer(text))


@cache
def _words_and_symbols() -> re.Pattern[str]:
    word, whitespace = (unicode.class_body(unicode.ranges(name)) for name in ("word", "whitespace"))
    return re.compile(f"[{word}]+|[^{word}{whitespace}]+")


def _metaspace(step: Metaspace, fragment: Fragment) -> list[Fragment]:
    fragment = fragment.respelled(fragment.text.replace(" ", step.marker), ())
    wanted = step.prepend == "always" or (step.prepend == "first" and fragment.is_first)
    if wanted and not fragment.text.startswith(step.marker):
        fragment = fragment.edited([(0, 0, step.marker)])
    if not step.split:
        return [fragment]
    return _cut(fragment, matching.find(Pattern(step.marker, "literal"), fragment.text), "merged_with_next")


def _cut(
    fragment: Fragment, matches: Iterable[Span], behavior: Behavior, invert: bool = False
) -> list[Fragment]:
    spans: list[Span] = []
    after_delimiter = False
    for start, end, matched in _cover(matches, len(fragment.text)):
        delimiter = matched != invert
        if not (delimiter and behavior == "removed"):
            joined = spans and joins(behavior, after_delimiter, delimiter)
            spans.append((spans.pop()[0] if joined else start, end))
        after_delimiter = delimiter
    return [fragment.cut(start, end) for start, end in spans if start < end]


def joins(behavior: Behavior, after_delimiter: bool, delimiter: bool) -> bool:
    """Whether a match or a gap goes into one word with what comes before it."""
    match behavior:
        case "merged_with_previous":
            return delimiter and not after_delimiter
        case "merged_with_next":
            return after_delimiter and not delimiter
        case "contiguous":
            return delimiter == after_delimiter
        case _:
            return False


def _cover(matches: Iterable[Span], length: int) -> Iterator[tuple[int, int, bool]]:
    """The matches and the gaps between them, each with whether it is a match."""
    done = 0
    for start, end in matches:
        if done < start:
            yield done, start, False
        yield start, end, True
        done = end
    if done < length:
        yield done, length, False
