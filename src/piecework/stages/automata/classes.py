"""Sort all code points into classes, so that no atom of a pattern tells two members of a class apart.

An atom's verdict can change only at a character that it names, at the edge of a property, or with the general
category. So `regex` is asked about one character of each category between any two such edges.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, reduce
from itertools import chain, pairwise
from operator import or_

import regex

from piecework import unicode
from piecework.lazy import lazy
from piecework.stages import matching
from piecework.stages.automata.syntax import Atom, character_of
from piecework.stages.dialects import PART, PROPERTY
from piecework.unicode.sets import EVERY, CharSet

_PLANE = 0x10000
_CATEGORY = regex.compile(r"\\[pP](?:\{\^?)?[LMNPSZC][a-z]?\}?|\\[dD]")


class Classes:
    """Classes are numbered from zero, in order of their first members."""

    def __init__(self, atoms: Iterable[Atom]) -> None:
        atoms = list(dict.fromkeys(atoms))
        edges = sorted({*range(129), unicode.CODE_POINTS, *chain.from_iterable(map(_edges, atoms))})
        is_edge, categories = set(edges), dict(zip(*unicode.category_runs(), strict=True))
        cells: dict[str, list[tuple[int, int]]] = {}
        """By its first character, the ranges of one category between two edges."""
        category = ""
        for span in pairwise(sorted(is_edge.union(categories))):
            if span[0] in is_edge:
                of_category: dict[str, list[tuple[int, int]]] = {}
            if (category := categories.get(span[0], category)) not in of_category:
                of_category[category] = cells[chr(span[0])] = []
            of_category[category].append(span)

        firsts = "".join(cells)
        matched_by: defaultdict[str, list[Atom]] = defaultdict(list)
        for atom in atoms:
            for char in matching.as_in_unicode_16(atom.compiled(), firsts).findall(firsts):
                matched_by[char].append(atom)
        members: defaultdict[frozenset[Atom], list[tuple[int, int]]] = defaultdict(list)
        for char, spans in cells.items():
            members[frozenset(matched_by[char])] += spans

        self.atoms = list(members)
        """By class, the atoms that match it."""
        self.ranges: list[unicode.Ranges] = [tuple(_joined(sorted(spans))) for spans in members.values()]
        starts = sorted((start, number) for number, spans in enumerate(self.ranges) for start, _ in spans)
        self._starts, self._numbers = zip(*starts, strict=True)

    def __len__(self) -> int:
        return len(self.atoms)

    def of(self, char: str) -> int:
        number: int = self._numbers[bisect_right(self._starts, ord(char)) - 1]
        return number

    def members(self, numbers: Iterable[int]) -> CharSet:
        return EVERY & reduce(or_, map(self._sets.__getitem__, numbers), CharSet())

    @lazy
    def _sets(self) -> list[CharSet]:
        return list(map(CharSet.of_ranges, self.ranges))


def _joined(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    first, last = spans[0]
    for start, stop in spans[1:]:
        if start != last:
            yield first, last
            first = start
        last = stop
    yield first, last


def _edges(atom: Atom) -> Iterator[int]:
    for part in PART.findall(atom.source):
        if char := character_of(part):
            yield from (ord(char), ord(char) + 1)
        elif part[2:] == "{White_Space}":
            yield from chain.from_iterable(unicode.ranges("whitespace"))
        elif PROPERTY.fullmatch(part) and not _CATEGORY.fullmatch(part):
            yield from _runs(Atom(f"[{part}]"), planes=17)
    if atom.ignores_case:
        yield from _runs(atom, planes=2)  # no later one has cases


@lru_cache(maxsize=256)
def _runs(atom: Atom, planes: int) -> list[int]:
    """Where each run of code points that the atom matches starts and stops."""
    runs = atom._replace(source=atom.source + "+").compiled().finditer(_code_points(planes))
    return [edge for run in runs for edge in run.span()]


@cache
def _code_points(planes: int) -> str:
    """Each once, in order."""
    units = bytearray(4 * _PLANE)
    units[0::4], units[1::4] = bytes(range(256)) * 256, b"".join(bytes([high]) * 256 for high in range(256))
    texts = []
    for plane in range(planes):
        units[2::4] = bytes([plane]) * _PLANE
        texts.append(units.decode("utf-32-le", "surrogatepass"))
    return "".join(texts)
