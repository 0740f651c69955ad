"""Splitters cut a fragment into words. Each runs on the output of the one before, a piece at a time."""

from collections.abc import Iterable, Iterator

from piecework import unicode
from piecework.spec.alphabet import spell
from piecework.spec.steps import Behavior, Digits, PrefixSpace, SpellBytes, Split, Splitter
from piecework.stages import matching
from piecework.stages.fragment import Fragment, Span


def split(steps: Iterable[Splitter], fragment: Fragment) -> list[Fragment]:
    words = [fragment]
    for step in steps:
        words = [part for word in words for part in _apply(step, word)]
    return words


def _apply(step: Splitter, fragment: Fragment) -> Iterable[Fragment]:
    text = fragment.text
    match step:
        case SpellBytes():
            return [fragment.respelled(spell(text.encode()), (len(char.encode()) for char in text))]
        case PrefixSpace():
            return [fragment if text.startswith(" ") else fragment.edited([(0, 0, " ")])]
        case Split(pattern, behavior, invert):
            return _cut(fragment, matching.find(pattern, text), behavior, invert)
        case Digits(individual):
            digits = (found.span() for found in unicode.pattern("numeric").finditer(text))
            return _cut(fragment, digits, "isolated" if individual else "contiguous")


def _cut(
    fragment: Fragment, matches: Iterable[Span], behavior: Behavior, invert: bool = False
) -> list[Fragment]:
    spans: list[Span] = []
    after_delimiter = False
    for start, end, matched in _cover(matches, len(fragment.text)):
        delimiter = matched != invert
        match behavior:
            case "merged_with_previous":
                joins = delimiter and not after_delimiter
            case "merged_with_next":
                joins = after_delimiter and not delimiter
            case "contiguous":
                joins = delimiter == after_delimiter
            case _:
                joins = False
        if not (delimiter and behavior == "removed"):
            spans.append((spans.pop()[0] if joins and spans else start, end))
        after_delimiter = delimiter
    return [fragment.cut(start, end) for start, end in spans if start < end]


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
