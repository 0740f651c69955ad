"""Find a pattern's matches as its reference would: in its dialect, and by Unicode 16."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from piecework import unicode
from piecework.errors import FormatError, LimitError
from piecework.spec.patterns import Pattern
from piecework.stages.fragment import Span

if TYPE_CHECKING:
    import regex  # slow to import, and most first loads do without it

MAX_PATTERN_CHARS = 100_000
MAX_UNROLLED = 200_000
BASE_SECONDS = 2.0
SECONDS_PER_CHAR = 2e-5
"""With `BASE_SECONDS`, the time that a pattern may take. Sound patterns need under a twentieth of it."""


@lru_cache(maxsize=256)
def compiled(pattern: Pattern) -> regex.Pattern[str]:
    import regex

    from piecework.stages.dialects import translate, unrolled_size

    if len(pattern.source) > MAX_PATTERN_CHARS:
        raise LimitError(
            f"a pattern of {len(pattern.source):,} characters is over the limit of {MAX_PATTERN_CHARS:,}; "
            "shorten it"
        )
    translated = translate(pattern)
    if unrolled_size(translated) > MAX_UNROLLED:
        raise LimitError(
            f"the pattern {pattern.source!r:.200} has over {MAX_UNROLLED:,} parts once its repeats are "
            "written out, which is the limit; use smaller counts"
        )
    try:
        return regex.compile(translated, regex.VERSION1)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise FormatError(
            f"the pattern {pattern.source!r} is not a valid regex ({error}); correct it"
        ) from error


def find(pattern: Pattern, text: str) -> Iterator[Span]:
    """Matches from left to right. An empty one counts unless it touches the match before it."""
    if not text:
        return
    if pattern.dialect == "literal" and pattern.source:
        yield from _occurrences(pattern.source, text)
        return
    search = compiled(pattern)
    if not text.isascii():
        text = _as_in_unicode_16(text)
    seconds = BASE_SECONDS + SECONDS_PER_CHAR * len(text)
    try:
        # Collected at once: the clock would also run while our caller works.
        spans = [found.span() for found in search.finditer(text, timeout=seconds)]
    except (TimeoutError, MemoryError) as error:
        raise LimitError(
            f"the pattern {pattern.source!r} backtracks too much: it may take {seconds:.0f} s "
            f"on {len(text):,} characters; simplify it, or pass shorter texts"
        ) from error
    previous = (-1, -1)
    for span in spans:
        if not previous[1] <= span[0] <= span[1]:  # as with (?r), or a \K in a look-around
            raise FormatError(
                f"the pattern {pattern.source!r:.200} gives matches that overlap or run backwards; correct it"
            )
        # After an empty match, `regex` tries for a longer one in the same place; the references move on.
        if span[0] != previous[1] or (span[0] < span[1] and previous[0] < previous[1]):
            yield (previous := span)


def _occurrences(needle: str, text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(needle, end)) >= 0:
        yield start, (end := start + len(needle))


def _as_in_unicode_16(text: str) -> str:
    """Swap each character whose category `regex` disputes for an undisputed one of the pinned category."""
    swaps = {ord(char): other for char in set(text) if (other := _stand_in(char))}
    return text.translate(swaps) if swaps else text


@lru_cache(maxsize=1 << 16)
def _stand_in(char: str) -> str | None:
    category = _pinned_categories()[ord(char)]
    name = unicode.categories()[category - 1] if category else "Cn"
    return None if _category_pattern(name).match(char) else _example_of(name)


@cache
def _pinned_categories() -> bytes:
    return unicode.numbered((unicode.ranges(name), at) for at, name in enumerate(unicode.categories(), 1))


@cache
def _category_pattern(name: str) -> regex.Pattern[str]:
    import regex

    return regex.compile(rf"\p{{{name}}}")


@cache
def _example_of(name: str) -> str:
    """A settled, obscure member of a category, which no pattern is likely to name."""
    if name == "Cn":
        return "\U000d0000"
    members = reversed(list(unicode.characters(name)))
    return next(c for c in members if unicodedata.category(c) == name and _category_pattern(name).match(c))
