"""Write tokens and tokenizers' names for people: whitespace made visible, long paths made short."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from piecework.report.screen import Screen, escape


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
