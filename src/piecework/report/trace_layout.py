"""Labels and line-filling for a drawn `Trace`.

`text`, `letters`, `word` and `token` make untrusted strings safe, with whitespace visible. The other
methods lay out what is already safe within the screen's width, at a `depth` of indentation.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from rich.cells import chop_cells

from piecework.explaining.trace import Symbol
from piecework.report.screen import Screen, width_of
from piecework.report.table import plural
from piecework.report.tokens import marks_for, token_label
from piecework.results import Piece
from piecework.spec.alphabet import unspell

_INDENT = "   "
_MIN_ROOM = 20

T = TypeVar("T")


class TraceLayout(NamedTuple):
    screen: Screen
    byte_level: bool
    full: bool

    @property
    def arrow(self) -> str:
        return "→" if self.screen.encodes("→") else "->"

    def text(self, text: str) -> str:
        # Where there is no mark for a space, a bare one would pass for the gap between two symbols.
        return token_label(self.screen, text).replace(" ", "\\s")

    def letters(self, text: str) -> str:
        """With each combining mark apart, since `é` and `e◌́` would otherwise look alike."""
        return "".join(map(self.text, text))

    def word(self, word: str) -> str:
        """Text as the model sees it. Bytes are shown as their characters, where they make whole ones."""
        data = unspell(word) if self.byte_level else None
        return self.text(word if data is None else data.decode("utf-8", "surrogateescape"))

    def token(self, token: Symbol | Piece) -> str:
        """As the vocabulary spells it, with its `##` or `▁`, unless that is in the byte alphabet."""
        return self.text(token.token) if token.data == token.token.encode() else self.word(token.token)

    def each_byte(self, char: str) -> str:
        return " ".join(f"<0x{byte:02X}>" for byte in char.encode())

    def cells(self, labels: Iterable[str]) -> str:
        bar = marks_for(self.screen).bar
        return bar + bar.join(labels) + bar

    def first(self, items: Sequence[T], most: int, noun: str) -> tuple[Sequence[T], list[str]]:
        """The items to show, and a note about the rest if there are any."""
        if self.full or len(items) <= most + 1:
            return items, []
        return items[:most], [f"({plural(len(items) - most, f'more {noun}')}; --full shows all)"]

    def say(self, sentence: str, depth: int) -> Iterator[str]:
        return self.flow(sentence.rstrip().split(" "), depth)

    def flow(self, items: Iterable[str], depth: int, margin: str = "", gap: str = " ") -> Iterator[str]:
        """Items in lines, each broken only if it is wider than a line. `margin` heads the first."""
        lead = _INDENT * depth + (margin and margin + "  ")
        for line in _filled(items, self._room(lead), gap):
            yield lead + gap.join(line)
            lead = " " * len(lead)

    def row(self, labels: Sequence[str], depth: int) -> Iterator[str]:
        """Labels between bars. One that goes on in the next line has no bar at the break."""
        bar = marks_for(self.screen).bar
        cells = [bar + label for label in labels[:-1]] + [self.cells([label]) for label in labels[-1:]]
        return self.flow(cells, depth, gap="")

    def stacked(self, pairs: Iterable[tuple[str, str]], depth: int) -> Iterator[str]:
        """Labels between bars, each with a note under it."""
        lead, bar = _INDENT * depth, marks_for(self.screen).bar
        top = bottom = ""
        for label, note in pairs:
            for part in chop_cells(label, self._room(lead) - 2) or [""]:
                width = max(width_of(part), len(note))
                if top and len(bottom) + width + 2 > self._room(lead):
                    yield from (lead + top + bar, self.screen.dim(lead + bottom.rstrip()))
                    top = bottom = ""
                top += bar + part + " " * (width - width_of(part))
                bottom += " " + note.ljust(width)
                note = ""
        if top:
            yield from (lead + top + bar, self.screen.dim(lead + bottom.rstrip()))

    def around(self, before: list[str], middle: str, after: list[str], depth: int, margin: str) -> str:
        """One line with `middle` in bold, and as many of its neighbours as fit."""
        lead = f"{_INDENT * depth}{margin}  "
        room = self._room(lead) - width_of(middle)
        before, after = before[-max(room, 1) :], after[: max(room, 1)]
        cut = ["", ""]
        while (before or after) and width_of(" ".join([*before, "", *after]) + "".join(cut)) > room:
            if len(before) > len(after):
                before, cut[0] = before[1:], "... "
            else:
                after, cut[1] = after[:-1], " ..."
        return lead + cut[0] + " ".join([*before, self.screen.bold(middle), *after]) + cut[1]

    def _room(self, lead: str) -> int:
        return max(self.screen.width - len(lead), _MIN_ROOM)


def _filled(items: Iterable[str], room: int, gap: str) -> Iterator[list[str]]:
    line: list[str] = []
    used = 0
    for item in items:
        for part in chop_cells(item, room) if width_of(item) > room else [item]:
            if line and used + width_of(part) > room:
                yield line
                line, used = [], 0
            line.append(part)
            used += width_of(part) + len(gap)
    if line:
        yield line
