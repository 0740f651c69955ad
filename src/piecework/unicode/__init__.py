"""Pinned sets of characters, so that IDs depend on neither Python's Unicode version nor `regex`'s.

tools/make_unicode_tables.py records them from the references:

    Lu, Ll, ... Co   general categories as split patterns see them (Unicode 16)
    whitespace       what `\\s` matches
    word             what `single_word` takes for part of a word
    numeric          what the Digits pre-tokenizer sets apart (Unicode 17)
    normalizing      what takes part in NFC, NFD, NFKC or NFKD (Unicode 9)
    punctuation      what BERT sets apart (Unicode 8, and ASCII's symbols)

The other tables belong to `maps`, `scripts` and `graphemes`.
"""

import json
import os
import re
import sys
from array import array
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, starmap

Ranges = tuple[tuple[int, int], ...]
"""Code points from the first of each pair up to, but not including, the second."""

CODE_POINTS = 0x110000


@cache
def _tables() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "tables.json"), encoding="ascii") as file:
        tables: dict[str, str] = json.load(file)
    return tables


def table(name: str) -> str:
    """A table as it is stored."""
    return _tables()[name]


def names(prefix: str) -> list[str]:
    return [name for name in _tables() if name.startswith(prefix)]


def categories() -> list[str]:
    return [name for name in _tables() if len(name) == 2]


@cache
def ranges(name: str) -> Ranges:
    """A pinned set by name. A single letter, such as "L", joins the categories that start with it."""
    if len(name) == 1:
        return tuple(sorted(span for part in categories() if part[0] == name for span in ranges(part)))
    bounds = (item.split("-") for item in _tables()[name].split())
    return tuple((int(bound[0], 16), int(bound[-1], 16) + 1) for bound in bounds)


@cache
def category_runs() -> tuple[list[int], list[str]]:
    """Where each run of one category starts, and that category. Unassigned code points are "Cn"."""
    names = {stop: "Cn" for name in categories() for _, stop in ranges(name)}
    names |= {start: name for name in categories() for start, _ in ranges(name)}
    starts = sorted(names)
    return starts, list(map(names.__getitem__, starts))


def characters(name: str) -> Iterator[str]:
    return iter(text_of(ranges(name)))


def text_of(spans: Ranges) -> str:
    """All of their characters, in order."""
    points = array("I", chain.from_iterable(starmap(range, spans)))
    return points.tobytes().decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")


def ranges_of(chars: Iterable[str]) -> Ranges:
    found: list[tuple[int, int]] = []
    for point in sorted(set(map(ord, chars))):
        start = found.pop()[0] if found and found[-1][1] == point else point
        found.append((start, point + 1))
    return tuple(found)


def numbered(sets: Iterable[tuple[Ranges, int]]) -> bytes:
    """By code point, the number of the last set that holds it, or 0."""
    numbers = bytearray(CODE_POINTS)
    for spans, number in sets:
        for start, stop in spans:
            numbers[start:stop] = bytes([number]) * (stop - start)
    return bytes(numbers)


def class_body(spans: Ranges) -> str:
    """What goes between the brackets of a regex class."""
    return "".join(f"{re.escape(chr(start))}-{re.escape(chr(stop - 1))}" for start, stop in spans)


@cache
def pattern(name: str, quantifier: str = "") -> re.Pattern[str]:
    """A regex for one character of a pinned set."""
    return re.compile(f"[{class_body(ranges(name))}]{quantifier}")


@cache
def whitespace() -> str:
    """Unlike `str.isspace`, this leaves out U+001C to U+001F."""
    return "".join(characters("whitespace"))
