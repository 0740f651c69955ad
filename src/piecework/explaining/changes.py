"""What a step changed, read from the alignments of what went in and what came out.

No normalizer or splitter has to describe its own work, so a new one is explained as soon as it runs.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from piecework.explaining.trace import Change
from piecework.stages.fragment import Fragment

MARKER = "▁"


def spaced(text: str) -> str:
    """With SentencePiece's marker as the space that it stands for."""
    return text.replace(MARKER, " ")


def only_spacing(change: Change) -> bool:
    return spaced(change.before).strip() == spaced(change.after).strip()


def changes(before: Iterable[Fragment], after: Iterable[Fragment]) -> tuple[Change, ...]:
    found: list[Change] = []
    for change in (_narrowed(place) for place in _places(before, after) if place.before != place.after):
        if found and _continues(last := found[-1], change):
            found[-1] = Change(last.before + change.before, last.after + change.after, last.start, change.end)
        else:
            found.append(change)
    return tuple(found)


def _places(before: Iterable[Fragment], after: Iterable[Fragment]) -> Iterator[Change]:
    """The smallest spans of the original that no character crosses, each with its text on both sides."""
    characters = [
        (*fragment.origin(at, at + 1), side, char)
        for side, fragments in enumerate((before, after))
        for fragment in fragments
        for at, char in enumerate(fragment.text)
    ]
    texts, first, last = ["", ""], 0, 0
    for start, end, side, char in sorted(characters, key=lambda each: each[0]):
        if start >= last:
            yield Change(texts[0], texts[1], first, last)
            texts, first = ["", ""], start
        texts[side] += char
        last = max(last, end)
    yield Change(texts[0], texts[1], first, last)


def _narrowed(change: Change) -> Change:
    """An inserted space or marker shares its neighbour's span, but is no change to that neighbour."""
    before, after = change.before, change.after
    if before and only_spacing(change):
        if after.endswith(before):
            return Change("", after.removesuffix(before), change.start, change.start)
        if after.startswith(before):
            return Change("", after.removeprefix(before), change.end, change.end)
    if before[:1] == after[:1] == MARKER and len(before) > 1:
        return replace(change, before=before[1:], after=after[1:])
    return change


def _continues(last: Change, change: Change) -> bool:
    """Neighbours of one kind read better as one: "HELLO" to "hello", not five letters."""
    if last.end != change.start or not (last.before and change.before):
        return False
    if last.after and change.after:
        return not (only_spacing(last) or only_spacing(change))
    return not (last.after or change.after)
