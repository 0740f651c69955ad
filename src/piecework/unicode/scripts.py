"""Writing systems as tokenizers tells them apart: kana count as Han, and a space belongs to none."""

from collections.abc import Iterator
from functools import cache

from piecework import unicode


def starts(text: str) -> Iterator[int]:
    """Where each run of one script starts. Characters of no script go with the run before them."""
    numbers, current = _numbers(), 0
    for at, char in enumerate(text):
        if (script := numbers[ord(char)]) and script != current:
            current = script
            yield at


@cache
def _numbers() -> bytes:
    names = unicode.names("script ")
    return unicode.numbered((unicode.ranges(name), number) for number, name in enumerate(names, 1))
