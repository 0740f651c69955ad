"""Find a pattern's matches as its reference would: in its dialect, and by Unicode 16."""

from __future__ import annotations

import time
from bisect import bisect_right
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
"""Of a pattern's parts with its repeats written out, as compiling writes them."""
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
    search = as_in_unicode_16(compiled(pattern), text)
    seconds = BASE_SECONDS + SECONDS_PER_CHAR * len(text)
    try:
        spans = list(
            _spans(search, text, seconds)
        )  # at once: the clock would also run while our caller works
    except (TimeoutError, MemoryError) as error:
        raise LimitError(
            f"the pattern {pattern.source!r} backtracks too much: it may take {seconds:.0f} s "
            f"on {len(text):,} characters; simplify it, or pass shorter texts"
        ) from error
    done = -1
    for start, end in spans:
        if not done <= start <= end:  # as with (?r), or a \K in a look-around
            raise FormatError(
                f"the pattern {pattern.source!r:.200} gives matches that overlap or run backwards; correct it"
            )
        if end != done:
            yield start, (done := end)


def _spans(search: regex.Pattern[str], text: str, seconds: float) -> Iterator[Span]:
    """After an empty match, `regex` tries for a longer one in the same place; the references move on."""
    deadline, at = time.monotonic() + seconds, 0
    while at <= len(text):
        for found in search.finditer(text, at, timeout=max(deadline - time.monotonic(), 0)):
            yield (span := found.span())
            if span[0] == span[1] >= at:
                at = span[1] + 1
                break
        else:
            return


def _occurrences(needle: str, text: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(needle, end)) >= 0:
        yield start, (end := start + len(needle))


def as_in_unicode_16(search: regex.Pattern[str], text: str) -> regex.Pattern[str]:
    """`search`, with its properties corrected for the text's characters whose category `regex` disputes."""
    disputed = "" if text.isascii() else "".join(sorted(filter(_is_disputed, set(text))))
    return _corrected(search, disputed) if disputed else search


@lru_cache(maxsize=256)
def _corrected(search: regex.Pattern[str], disputed: str) -> regex.Pattern[str]:
    import regex

    from piecework.stages.dialects import PART, PROPERTY

    @cache
    def corrected(part: str) -> str:
        """A property follows the category if it says the same of two members that have little else alike."""
        has = regex.compile(f"[{part}]", regex.VERSION1).match
        wrong: dict[bool, list[str]] = {False: [], True: []}
        for char in disputed:
            first, last = (bool(has(each)) for each in _examples_of(_category(char)))
            if first == last != bool(has(char)):
                wrong[first].append(char)
        surplus, lacking = (unicode.class_body(unicode.ranges_of(wrong[flag])) for flag in (False, True))
        part = f"[{part}--[{surplus}]]" if surplus else part
        return f"[{part}{lacking}]" if lacking else part

    parts = (corrected(part) if PROPERTY.fullmatch(part) else part for part in PART.findall(search.pattern))
    return regex.compile("".join(parts), regex.VERSION1)


@lru_cache(maxsize=1 << 16)
def _is_disputed(char: str) -> bool:
    return not _category_pattern(_category(char)).match(char)


def _category(char: str) -> str:
    starts, names = unicode.category_runs()
    return names[bisect_right(starts, ord(char)) - 1]


@cache
def _category_pattern(name: str) -> regex.Pattern[str]:
    import regex

    return regex.compile(rf"\p{{{name}}}")


@cache
def _examples_of(name: str) -> tuple[str, str]:
    """The first and the last undisputed member of a category."""
    if name == "Cn":
        return "\u0378", "\U000d0000"
    members = _category_pattern(name).findall("".join(unicode.characters(name)))
    return members[0], members[-1]
