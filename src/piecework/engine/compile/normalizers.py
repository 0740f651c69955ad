"""Normalizers to native steps."""

import unicodedata
from collections.abc import Sequence
from functools import cache

from piecework import unicode
from piecework.engine.compile.automaton import automaton
from piecework.engine.compile.tables import byte_table, class_table, number_table, pair_table, strings, trie
from piecework.engine.parts import Part
from piecework.spec.alphabet import ALPHABET
from piecework.spec.patterns import TWO_OR_MORE_SPACES
from piecework.spec.steps import (
    GraphemeCharsmap,
    MapChars,
    Normalizer,
    Prepend,
    Replace,
    SentencePieceText,
    SpellBytes,
    Strip,
    UnicodeForm,
)
from piecework.stages import automata, charsmap
from piecework.unicode import forms, graphemes
from piecework.unicode.maps import char_map

ANY_TEXT, ANY_OPENING, DOCUMENT_OPENING = range(3)
"""What a text must open for a "Prefix" step to mark it."""

MOST_NATIVE_STEPS = 64
"""Of normalizers, and of splitters. Python runs more: cuts take time to derive, and a chain is bounded."""

_ATTACHES, _DOUBTFUL, _DECOMPOSITION_SHIFT = 1 << 8, 1 << 9, 10
_GRAPHEME_CLASSES, _SUSPECT = 32, 128


def normalizer_steps(steps: Sequence[Normalizer]) -> list[Part] | None:
    """None if any of them has no kernel, or there are too many."""
    patterns = sum(isinstance(step, Replace) and step.pattern.dialect != "literal" for step in steps)
    if len(steps) > MOST_NATIVE_STEPS or patterns > automata.MOST_PATTERNS:
        return None
    parts = list(map(_step, steps))
    return None if None in parts else list(filter(None, parts))


def spelled_bytes() -> Part:
    return Part("SpellBytes", strings([letter.encode() for letter in ALPHABET]))


def _step(step: Normalizer) -> Part | None:
    match step:
        case UnicodeForm(form):
            return _unicode_form(form)
        case MapChars(table):
            return _pinned_map(table)
        case Prepend(text):
            return Part("Prefix", text.encode(), False, ANY_OPENING)
        case Strip(left, right):
            return Part("Strip", class_table([(unicode.ranges("whitespace"), 1)]), left, right)
        case Replace(pattern, content) if pattern.dialect == "literal" and pattern.source:
            return Part("ReplaceText", pattern.source.encode(), content.encode(), False)
        case Replace(pattern, content) if pattern == TWO_OR_MORE_SPACES:
            return Part("ReplaceText", b"  ", content.encode(), True)
        case Replace(pattern, content) if machine := automata.matcher(pattern):
            return Part("ReplaceMatches", automaton(machine), content.encode())
        case SpellBytes():
            return spelled_bytes()
        case GraphemeCharsmap(encoded):
            return _grapheme_charsmap(encoded)
        case SentencePieceText(encoded, protected, squeeze_spaces, dummy_space, space):
            symbols = trie([symbol.encode() for symbol in set(protected)])
            sides = dummy_space == "before", dummy_space == "after"
            return Part(
                "SentencePieceText", _charsmap(encoded), symbols, space.encode(), squeeze_spaces, *sides
            )
        case _:
            return None


@cache
def _pinned_map(table: str) -> Part:
    changes = char_map(table)
    places = {new: place for place, new in enumerate(dict.fromkeys(changes.values()), 1)}
    by_char = number_table({char: places[new] for char, new in changes.items()}, 0)
    return Part("MapChars", by_char, strings([b"", *map(str.encode, places)]))


def _charsmap(encoded: str) -> Part:
    table = charsmap.parse(encoded)
    return Part("Charsmap", table.units, table.replacements)


def _grapheme_charsmap(encoded: str) -> Part:
    """A rule that matches has a key of one character, or holds a later one, so those are the suspects."""
    table = charsmap.parse(encoded)
    entries = bytearray(unicode.numbered(graphemes.classes()))
    for char in (*table.single_rules(), *table.later_chars()):
        entries[ord(char)] |= _SUSPECT
    rows = (bytes(2 * state + boundary for state, boundary in row) for row in graphemes.transitions())
    transitions = b"".join(row.ljust(_GRAPHEME_CLASSES, b"\1") for row in rows)
    return Part("GraphemeCharsmap", _charsmap(encoded), byte_table(entries), transitions)


@cache
def _unicode_form(form: forms.Form) -> Part:
    compositions = forms.compositions() if form.endswith("C") else {}
    doubtful = forms.changing(form) | {second for _, second in compositions}
    decompositions = [b""]
    properties = {}
    for char in unicode.characters("normalizing"):
        flags = _ATTACHES * (char in forms.attaching(form)) | _DOUBTFUL * (char in doubtful)
        properties[char] = unicodedata.combining(char) | flags
        if (parts := unicodedata.normalize("NFKD" if "K" in form else "NFD", char)) != char:
            properties[char] |= len(decompositions) << _DECOMPOSITION_SHIFT
            decompositions.append(parts.encode())
    pairs = {(ord(first), ord(second)): ord(joined) for (first, second), joined in compositions.items()}
    return Part("UnicodeForm", number_table(properties, 0), strings(decompositions), pair_table(pairs))
