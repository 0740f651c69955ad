"""Which stage is to blame where decoding does not give the text back.

Many changes are undone by the decoder: a space becomes a marker, and the marker a space again. So the text
and its decoding are first lined up word by word. Only changes in stretches that came back different count,
and a stretch that differs though nothing changed it is the decoder's doing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from piecework.explaining.changes import only_spacing, spaced
from piecework.explaining.trace import Change, Loss

_SLACK = 64
"""How far past its expected place a word is looked for in the decoded text."""


class Returned(NamedTuple):
    """A word or an added token, and what its IDs decode to alone."""

    start: int
    end: int
    text: str


class _Difference(NamedTuple):
    change: Change
    between_words: bool


def losses(
    text: str, decoded: str, words: Iterable[Returned], suspects: Iterable[Loss], decoder: str
) -> tuple[Loss, ...]:
    """`suspects` are the changes of every stage, in order. Unequal texts have at least one loss."""
    if text == decoded:
        return ()
    differences = [
        each for each in _stretches(text, decoded, words) if each.change.before != each.change.after
    ]
    found, explained = [], set[int]()
    for suspect in suspects:
        if places := set(_explained_by(suspect.change, text, differences)):
            found.append(suspect)
            explained |= places
    rest = (each.change for place, each in enumerate(differences) if place not in explained)
    return (*found, *(Loss("decode", decoder, _trimmed(change)) for change in rest))


def _stretches(text: str, decoded: str, words: Iterable[Returned]) -> Iterator[_Difference]:
    """Words without their outer whitespace, and all that is between them. These cover both texts."""
    anchors: list[tuple[int, int, int, int]] = []
    searched = spaced(decoded)
    done = read = 0
    for start, end, returned in words:
        own, returned = spaced(text[start:end]), spaced(returned).strip()
        start, end = end - len(own.lstrip()), start + len(own.rstrip())
        expected = read + max(start - done, 0)
        at = searched.find(returned, read, expected + len(returned) + _SLACK)
        if start >= end or not returned or at < 0:
            continue
        read = at + len(returned)
        if start < done:  # one character, such as ½, has become several words
            start, _, at, _ = anchors.pop()
        done = max(done, end)
        anchors.append((start, done, at, read))
    done = read = 0
    for start, end, at, to in anchors:
        yield _Difference(Change(text[done:start], decoded[read:at], done, start), True)
        yield _Difference(Change(text[start:end], decoded[at:to], start, end), False)
        done, read = end, to
    yield _Difference(Change(text[done:], decoded[read:], done, len(text)), True)


def _explained_by(change: Change, text: str, differences: Sequence[_Difference]) -> Iterator[int]:
    if spaced(change.before) == spaced(change.after):
        return
    first = bisect_left(differences, change.start, key=lambda each: each.change.end)
    last = bisect_right(differences, change.end, key=lambda each: each.change.start)
    for place in range(first, last):
        stretch, between_words = differences[place]
        if only_spacing(change) and len(change.after) > len(change.before):
            guilty = between_words and len(stretch.after) > len(stretch.before)
        elif only_spacing(change) and not any(map(str.isspace, spaced(text[change.start : change.end]))):
            guilty = False  # an earlier step had made that space up
        else:
            guilty = change.start < stretch.end and stretch.start < change.end
        if guilty:
            yield place


def _trimmed(change: Change) -> Change:
    head = _shared(change.before, change.after)
    before, after = change.before[head:], change.after[head:]
    tail = _shared(before[::-1], after[::-1])
    return Change(
        before[: len(before) - tail], after[: len(after) - tail], change.start + head, change.end - tail
    )


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)
