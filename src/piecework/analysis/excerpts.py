"""Which words of a result quote the user's input. A report's page is made to be sent, and leaves those out.

A note that is neither a `Caveat` nor an `Excerpt` is left out whole, since it may come from a reader, as a
bad record's cause does. Any other text is shown, unless it is an `Excerpt`.
"""

from __future__ import annotations

from piecework.errors import Advice


class Caveat(Advice):
    """A note on the figures that holds none of the input: no text, and no file's or field's name."""


class Excerpt(str):
    """Text that quotes the input. An f-string loses this mark, and `joined` keeps it."""

    instead: str
    """What to say where it may not be shown."""

    def __new__(cls, text: str, instead: str = "") -> Excerpt:
        excerpt = super().__new__(cls, text)
        excerpt.instead = instead
        return excerpt


def unquoted(text: str) -> str:
    return text.instead if isinstance(text, Excerpt) else text


def joined(*parts: str, by: str = "") -> str:
    text, instead = by.join(parts), by.join(map(unquoted, parts))
    return text if text == instead else Excerpt(text, instead)
