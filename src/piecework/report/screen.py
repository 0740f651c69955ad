"""What an output device can show, and how to put untrusted text on it.

Texts, tokens, file names and error messages can all hold escape sequences or reorder a line. Whatever
would act on a terminal or be invisible there is written as `<U+001B>`, and a stray byte as `<0xE2>`.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

import click

# Printable to `str.isprintable`, yet drawn as nothing: fillers, variation selectors, the blank Braille cell.
# U+FFFD is here too, so that a real one cannot be taken for a failure to decode.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\ufffd"
    "\U000e0100-\U000e01ef]"
)
_Item = TypeVar("_Item")


class Screen(NamedTuple):
    encoding: str = "utf-8"
    colour: bool = False
    width: int = 80

    def safe(self, text: str, *, keep: str = "") -> str:
        """Escape whatever this screen would obey, hide or fail to encode, except the characters in `keep`."""
        if self._shows(text):
            return text
        escapes = {
            ord(char): escape(char) for char in set(text) if char not in keep and not self._shows(char)
        }
        return text.translate(escapes)

    def encodes(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeEncodeError:
            return False
        return True

    def bold(self, text: str) -> str:
        return click.style(text, bold=True) if self.colour and text else text

    def dim(self, text: str) -> str:
        return click.style(text, dim=True) if self.colour and text else text

    def highlight(self, text: str, background: int) -> str:
        """Black on one of the 256 standard colours, which reads the same on light and dark themes."""
        return click.style(text, fg=16, bg=background) if self.colour and text else text

    def _shows(self, text: str) -> bool:
        return text.isprintable() and (text.isascii() or (not _BLANK.search(text) and self.encodes(text)))


def escape(char: str) -> str:
    code = ord(char)
    return f"<0x{code - 0xDC00:02X}>" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"


def width_of(text: str) -> int:
    """How many terminal cells safe, unstyled text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


class Marks(NamedTuple):
    space: str
    newline: str
    carriage_return: str
    tab: str
    bar: str
    times: str
    base: str
    """Carries a combining mark that starts a token, which would otherwise land on its neighbour."""


_UNICODE = Marks("␠", "↵", "␍", "⇥", "│", "×", "◌")
_ASCII = Marks(" ", "\\n", "\\r", "\\t", "|", "*", "")


@cache
def marks_for(screen: Screen) -> Marks:
    return _UNICODE if screen.encodes("".join(_UNICODE)) else _ASCII


def token_label(screen: Screen, text: str) -> str:
    label = screen.safe(text.translate(_replacements(marks_for(screen))))
    combines = label and unicodedata.category(label[0]).startswith("M")
    return marks_for(screen).base + label if combines else label


def short_names(names: Collection[str]) -> list[str]:
    """Each path as its most telling part, such as `gpt2` for `models/gpt2/tokenizer.json`, if all differ."""
    short = [_short_name(name) for name in names]
    return short if len(set(short)) == len(short) else list(names)


def _short_name(name: str) -> str:
    folder, file = os.path.split(os.path.normpath(name))
    return (os.path.basename(folder) or file) if file.startswith(("tokenizer.", "vocab.")) else file or name


@cache
def _replacements(marks: Marks) -> dict[int, str]:
    shown = {" ": marks.space, "\n": marks.newline, "\r": marks.carriage_return, "\t": marks.tab}
    # The text's own copies of our marks must not pass for them.
    lookalikes = {mark: escape(mark) for mark in [*shown.values(), marks.bar] if not mark.isascii()}
    return str.maketrans(shown | lookalikes)


def fill_lines(
    items: Iterable[_Item | None], width: Callable[[_Item], int], room: int
) -> Iterator[list[_Item]]:
    """Put on each line as many items as fit in `room`. None ends a line early."""
    line: list[_Item] = []
    used = 0
    for item in items:
        needed = 0 if item is None else width(item)
        if line and (item is None or used + needed > room):
            yield line
            line, used = [], 0
        if item is not None:
            line.append(item)
            used += needed
    if line:
        yield line
