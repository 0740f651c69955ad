"""A pattern as a tree. It is read after `dialects` has translated it and `regex` has found it valid."""

from __future__ import annotations

import string
from functools import cache
from typing import NamedTuple

import regex

from piecework.spec.frozen import frozen
from piecework.spec.patterns import Pattern
from piecework.stages import matching
from piecework.stages.dialects import INTERVAL, PART, PROPERTY


class Unsupported(Exception):
    """The pattern has a feature that no automaton here has, or needs one that is too large."""


class Atom(NamedTuple):
    """Matches one character. `regex` says which, so that classes are parsed in one place only."""

    source: str
    ignores_case: bool = False

    def compiled(self) -> regex.Pattern[str]:
        return regex.compile("(?i-f)" * self.ignores_case + self.source, regex.VERSION1)


@frozen
class Sequence:
    items: tuple[Tree, ...] = ()


@frozen
class Choice:
    """The first option that lets the whole pattern match wins."""

    options: tuple[Tree, ...]


@frozen
class Repeat:
    item: Tree
    least: int
    most: int | None
    lazy: bool = False


@frozen
class Atomic:
    """Keeps the first way in which its item matches, whatever follows."""

    item: Tree


@frozen
class Ahead:
    item: Tree
    negated: bool = False


@frozen
class Behind:
    item: Atom
    negated: bool = False


Tree = Atom | Sequence | Choice | Repeat | Atomic | Ahead | Behind

_ANY, _NEWLINE = Atom("(?s:.)"), Atom(r"\n")
_START, _END = Behind(_ANY, negated=True), Ahead(_ANY, negated=True)
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_FLAGS = regex.compile(r"\(\?([ims]*)(?:-([imsf]*))?([:)])")
_CASE_PROPERTY = regex.compile(r"(?i)(?:\\p|\[:).*(?:\bL[ult]\b|upper|lower|title)")
"""If case is ignored, `regex` reads one differently alone and among others."""
_ONE_CHARACTER = regex.compile(r"(?s)[^\\]|\\(?:[afnrtv]|[^\w]|_|x\p{AHex}{2}|u\p{AHex}{4}|U\p{AHex}{8})")


def parse(pattern: Pattern) -> Tree:
    return _Parser(matching.compiled(pattern).pattern).whole()


def _can_be_empty(tree: Tree) -> bool:
    match tree:
        case Atom():
            return False
        case Sequence(items):
            return all(map(_can_be_empty, items))
        case Choice(options):
            return any(map(_can_be_empty, options))
        case Repeat(item, least):
            return not least or _can_be_empty(item)
        case Atomic(item):
            return _can_be_empty(item)
        case Ahead() | Behind():
            return True


def atoms_in(tree: Tree) -> list[Atom]:
    match tree:
        case Atom():
            return [tree]
        case Sequence(items) | Choice(items):
            return [atom for item in items for atom in atoms_in(item)]
        case _:
            return atoms_in(tree.item)


def character_of(part: str) -> str | None:
    """What a part stands for, if it is a single character, escaped or not."""
    if not _ONE_CHARACTER.fullmatch(part):
        return None
    return part.encode().decode("unicode_escape") if part[1:2] in set(string.ascii_letters) else part[-1]


class _Parser:
    def __init__(self, source: str) -> None:
        self._parts: list[str] = PART.findall(source)[::-1]
        self._folded = ""
        """The last literal, if a longer case fold could go on from it."""

    def whole(self) -> Tree:
        tree = self._choice({"f"})
        if self._parts:
            raise Unsupported
        return tree

    def _next(self) -> str:
        return self._parts[-1] if self._parts else ")"

    def _take(self) -> str:
        if not self._parts:
            raise Unsupported
        return self._parts.pop()

    def _choice(self, flags: set[str]) -> Tree:
        """The engines disagree on how far a flag reaches, unless it opens its group."""
        while (found := _FLAGS.fullmatch(self._next())) and found[3] == ")":
            flags = _changed(flags, self._take())
        before = self._folded
        options: list[list[Tree]] = [[]]
        while self._next() != ")":
            if (part := self._take()) == "|":
                options.append([])
                self._folded = before
            else:
                options[-1].append(self._repeated(self._item(part, flags)))
        trees = tuple(items[0] if len(items) == 1 else Sequence(tuple(items)) for items in options)
        return trees[0] if len(trees) == 1 else Choice(trees)

    def _repeated(self, item: Tree) -> Tree:
        most: int | None
        if interval := INTERVAL.fullmatch(self._next()):
            self._take()
            low, comma, high = interval[1][1:-1].partition(",")
            least, manner = int(low or 0), interval[2]
            most = int(high) if high else None if comma else least
            self._refuse_long_fold(self._folded * (least > 1) * 2)
        elif self._next() in _COUNTS:
            least, most = _COUNTS[self._take()]
            manner = self._take() if self._next() in ("+", "?") else ""
        else:
            return item
        if (most is None or most > 1) and _can_be_empty(item):  # each engine ends such a loop in its own way
            raise Unsupported
        repeat = Repeat(item, least, most, lazy=manner == "?")
        return Atomic(repeat) if manner == "+" else repeat

    def _item(self, part: str, flags: set[str]) -> Tree:
        match part:
            case r"\A" | "^":
                return Choice((_START, Behind(_NEWLINE))) if part == "^" and "m" in flags else _START
            case r"\Z":
                return _END
            case "$" if "m" in flags:
                return Choice((_END, Ahead(_NEWLINE)))
            case ".":
                return _ANY if "s" in flags else Atom(part)
            case "$" | "*" | "+" | "?" | "{":  # the last may open one of `regex`'s fuzzy constraints
                raise Unsupported
            case _ if part[0] == "(":
                return self._group(part, flags)
            case _:
                return self._atom(part, flags)

    def _group(self, opening: str, flags: set[str]) -> Tree:
        if regex.fullmatch(r"\(\?[a-z-]+[:)]", opening):
            if opening[-1] == ")" or not _FLAGS.fullmatch(opening):
                raise Unsupported
            flags = _changed(flags, opening)
        inside = self._choice(flags)
        self._take()
        match opening:
            case "(?>":
                return Atomic(inside)
            case "(?=" | "(?!":
                return Ahead(inside, negated="!" in opening)
            case "(?<=" | "(?<!":
                if not isinstance(inside, Atom):
                    raise Unsupported
                return Behind(inside, negated="!" in opening)
            case _:
                return inside

    def _atom(self, part: str, flags: set[str]) -> Atom:
        parts, depth = [part], int(part[0] == "[")
        while depth:
            parts.append(last := self._take())
            depth += (last[0] == "[" and last[1:2] != ":") - (last == "]")
        if not all(each[0] != "\\" or PROPERTY.fullmatch(each) or character_of(each) for each in parts):
            raise Unsupported
        if (len(part) > 1 and part[0] == "{") or ("i" in flags and any(map(_CASE_PROPERTY.match, parts))):
            raise Unsupported
        atom = Atom("".join(parts), "i" in flags)
        folded = ""
        if flags >= {"i", "f"}:
            folded = (character_of(part) or "").casefold() if len(parts) == 1 else ""
            self._refuse_long_fold(self._folded + folded)
            if len(parts) > 1 and atom.compiled().search("".join(_long_folds())):
                raise Unsupported
        self._folded = folded
        return atom

    def _refuse_long_fold(self, text: str) -> None:
        """In Oniguruma, `ss` matches `ß`, and `ß` matches `ss`."""
        if len(text) > 1 and any(fold[:2] in text for fold in _long_folds().values()):
            raise Unsupported


def _changed(flags: set[str], part: str) -> set[str]:
    on, _, off = part[2:-1].partition("-")
    return (flags | set(on)) - set(off)


@cache
def _long_folds() -> dict[str, str]:
    """The characters whose case fold is longer than they are. All lie in these stretches."""
    chars = map(chr, (*range(0xDF, 0x588), *range(0x1E96, 0x2000), *range(0xFB00, 0xFB18)))
    return {char: fold for char in chars if len(fold := char.casefold()) > 1}
