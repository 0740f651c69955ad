"""Extended grapheme clusters (UAX #29) as tokenizers finds them, in an automaton that the kernels run too."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache

from piecework import unicode
from piecework.unicode import Ranges


class Kind(IntEnum):
    """A character's class. Of two that claim a character, the later has it."""

    OTHER = 0
    CONTROL = 1
    PREPEND = 2
    SPACING = 3
    EXTEND = 4
    LINKER = 5  # a virama
    NON_JOINER = 6  # extends a cluster, but ends a conjunct
    CONSONANT = 7
    PICTURE = 8
    INITIAL = 9  # this and the next four are Hangul's L, V, T, LV and LVT
    VOWEL = 10
    FINAL = 11
    OPEN_SYLLABLE = 12
    CLOSED_SYLLABLE = 13
    RETURN = 14
    LINE_FEED = 15
    JOINER = 16
    FLAG_HALF = 17


class _State(IntEnum):
    """What the cluster so far ends in."""

    CLOSED = 0  # the start of the text, or a control
    OTHER = 1
    RETURN = 2
    PREPEND = 3
    INITIAL = 4
    VOWEL = 5
    FINAL = 6
    FLAG_HALF = 7
    PICTURE = 8
    JOINED_PICTURE = 9
    CONSONANT = 10
    LINKED_CONSONANT = 11


_FIXED = {
    Kind.RETURN: (0x0D, 0x0E),
    Kind.LINE_FEED: (0x0A, 0x0B),
    Kind.JOINER: (0x200D, 0x200E),
    Kind.FLAG_HALF: (0x1F1E6, 0x1F200),
}
_CONTROLS = {Kind.CONTROL, Kind.RETURN, Kind.LINE_FEED}
_EXTENDING = {Kind.EXTEND, Kind.LINKER, Kind.NON_JOINER}
_ATTACHING = {*_EXTENDING, Kind.JOINER, Kind.SPACING}
_CONTINUED_BY = {
    _State.PREPEND: set(Kind) - _CONTROLS,
    _State.INITIAL: {Kind.INITIAL, Kind.VOWEL, Kind.OPEN_SYLLABLE, Kind.CLOSED_SYLLABLE},
    _State.VOWEL: {Kind.VOWEL, Kind.FINAL},
    _State.FINAL: {Kind.FINAL},
    _State.FLAG_HALF: {Kind.FLAG_HALF},
    _State.JOINED_PICTURE: {Kind.PICTURE},
    _State.LINKED_CONSONANT: {Kind.CONSONANT},
}
_LEADS_TO = {
    Kind.CONTROL: _State.CLOSED,
    Kind.LINE_FEED: _State.CLOSED,
    Kind.RETURN: _State.RETURN,
    Kind.PREPEND: _State.PREPEND,
    Kind.INITIAL: _State.INITIAL,
    Kind.VOWEL: _State.VOWEL,
    Kind.OPEN_SYLLABLE: _State.VOWEL,
    Kind.FINAL: _State.FINAL,
    Kind.CLOSED_SYLLABLE: _State.FINAL,
    Kind.FLAG_HALF: _State.FLAG_HALF,
    Kind.PICTURE: _State.PICTURE,
    Kind.CONSONANT: _State.CONSONANT,
}


def classes() -> list[tuple[Ranges, int]]:
    """Characters and their class. Later entries override earlier ones; what none names has the class 0."""
    return [
        ((_FIXED[kind],) if kind in _FIXED else unicode.ranges(f"grapheme {kind.name.lower()}"), kind.value)
        for kind in Kind
        if kind != Kind.OTHER
    ]


def transitions() -> list[list[tuple[int, bool]]]:
    """By state, then class: the next state, and whether a boundary precedes the character. Start at 0."""
    return [[(_after(state, kind).value, not _joins(state, kind)) for kind in Kind] for state in _State]


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each grapheme starts and ends."""
    kinds, moves = _automaton()
    state = start = 0
    for at, char in enumerate(text):
        state, boundary = moves[state][kinds[ord(char)]]
        if boundary and at:
            yield start, at
            start = at
    if text:
        yield start, len(text)


@cache
def _automaton() -> tuple[bytes, list[list[tuple[int, bool]]]]:
    return unicode.numbered(classes()), transitions()


def _joins(state: _State, kind: Kind) -> bool:
    if state in (_State.CLOSED, _State.RETURN):
        return state == _State.RETURN and kind == Kind.LINE_FEED
    return kind in _ATTACHING or kind in _CONTINUED_BY.get(state, ())


def _after(state: _State, kind: Kind) -> _State:
    match state:
        case _State.FLAG_HALF if kind == Kind.FLAG_HALF:
            return _State.OTHER
        case _State.PICTURE if kind == Kind.JOINER:
            return _State.JOINED_PICTURE
        case _State.PICTURE if kind in _EXTENDING:
            return state
        case _State.CONSONANT if kind == Kind.LINKER:
            return _State.LINKED_CONSONANT
        case _State.CONSONANT | _State.LINKED_CONSONANT if kind in (Kind.EXTEND, Kind.LINKER, Kind.JOINER):
            return state
    return _LEADS_TO.get(kind, _State.OTHER)
