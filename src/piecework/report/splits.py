"""Draw splits of one text: a row for each tokenizer, lined up wherever they all cut.

    gpt2   │Hi │␠語×2 │
    bytes  │H│i│␠│語×3│

Bars part the tokens, so colour is only a help. Rows wrap together at the screen's width and after newlines.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, zip_longest
from textwrap import wrap
from typing import NamedTuple

from rich.cells import chop_cells

from piecework.analysis.splits import Group, Segmentation, align
from piecework.engine.packed import utf8_length
from piecework.report.screen import Screen, fill_lines, marks_for, short_names, token_label, width_of
from piecework.report.table import plural, table

_BACKGROUNDS = (153, 223, 151, 218, 183, 229)
_MIN_ROOM = 12
_GAP = "  "


class _Cell(NamedTuple):
    """A group, or one line's worth of a group that is wider than the screen."""

    label: str
    ids: str
    background: int
    width: int
    """With the bar on its left."""
    opens: bool = True
    closes: bool = True


_Block = list[list[_Cell]]
"""The cells that each tokenizer has in one column."""


def draw_splits(screen: Screen, splits: Mapping[str, Segmentation], *, ids: bool = False) -> Iterator[str]:
    names = _margins(screen, splits)
    room = max(screen.width - width_of(names[0]) - 1, _MIN_ROOM)
    for number, blocks in enumerate(fill_lines(_blocks(screen, splits, ids, room), _block_width, room)):
        if number and (ids or len(splits) > 1):
            yield ""
        for row, name in enumerate(names):
            cells = [cell for block in blocks for cell in _padded(block, row)]
            yield (screen.bold(name) + _draw_labels(screen, cells)).rstrip(" ")
            if ids:
                numbers = "".join(f" {cell.ids}".ljust(cell.width) for cell in cells).rstrip(" ")
                yield (" " * width_of(name) + screen.dim(numbers)).rstrip(" ")


def draw_counters(screen: Screen, text: str, splits: Mapping[str, Segmentation]) -> Iterator[str]:
    size = f"{plural(len(text), 'character')}, {plural(utf8_length(text), 'byte')}"
    rows = []
    for name, split in zip(short_names(splits), splits.values(), strict=True):
        tokens = len(split.pieces)
        rate = f"{len(text) / tokens:.2f}" if tokens else "-"
        rows.append((name, f"{tokens:,}", rate, "" if split.lossless else "does not decode to the same text"))
    yield from table(screen, rows, align="<>><", header=("tokenizer", "tokens", "characters/token", ""))
    shared = any(len(group.ids) > 1 for split in splits.values() for group in split.groups)
    legend = f"; {marks_for(screen).times}N marks N tokens that share characters" if shared else ""
    yield screen.dim(size + legend)


def _margins(screen: Screen, splits: Mapping[str, Segmentation]) -> list[str]:
    """What starts each row: the names at one width, up to a third of the screen. A lone split has none."""
    if len(splits) == 1:
        return [""]
    names = [chop_cells(screen.safe(name), max(screen.width // 3, 2))[0] for name in short_names(splits)]
    width = max(map(width_of, names))
    return [name + " " * (width - width_of(name)) + _GAP for name in names]


def _blocks(
    screen: Screen, splits: Mapping[str, Segmentation], ids: bool, room: int
) -> Iterator[_Block | None]:
    """The columns, each cut down to `room`, with None where a line must end."""
    numbers = [count() for _ in splits]
    for column in align([split.groups for split in splits.values()]):
        rows = [
            [cell for group in groups for cell in _cells(screen, group, next(number), ids, room)]
            for groups, number in zip(column, numbers, strict=True)
        ]
        # A column wider than the screen has no shared cut to wrap at, so each row wraps on its own.
        parts = [list(fill_lines(row, lambda cell: cell.width, room)) for row in rows]
        for part in range(max(map(len, parts))):
            if part:
                yield None
            yield [row[part] if part < len(row) else [] for row in parts]
        if any(groups and "\n" in groups[-1].text for groups in column):
            yield None


def _cells(screen: Screen, group: Group, number: int, ids: bool, room: int) -> Iterator[_Cell]:
    label = token_label(screen, group.text)
    if len(group.ids) > 1:
        label += f"{marks_for(screen).times}{len(group.ids)}"
    numbers = " ".join(map(str, group.ids)) if ids else ""
    parts = [(label, numbers)]
    if max(width_of(label), len(numbers)) >= room:
        parts = list(zip_longest(chop_cells(label, room - 1), wrap(numbers, room - 1), fillvalue=""))
    background = _BACKGROUNDS[number % len(_BACKGROUNDS)]
    for part, (label, numbers) in enumerate(parts):
        closes = part == len(parts) - 1
        width = 1 + max(width_of(label), len(numbers)) if closes else room
        yield _Cell(label, numbers, background, width, opens=part == 0, closes=closes)


def _block_width(block: _Block) -> int:
    return max(sum(cell.width for cell in cells) for cells in block)


def _padded(block: _Block, row: int) -> list[_Cell]:
    """One row of a block, its last cell stretched to the block's width."""
    *cells, last = block[row] or [_Cell("", "", 0, 0)]
    return [*cells, last._replace(width=_block_width(block) - sum(cell.width for cell in cells))]


def _draw_labels(screen: Screen, cells: Sequence[_Cell]) -> str:
    bar = screen.dim(marks_for(screen).bar)
    drawn = []
    for cell in cells:
        padding = " " * (cell.width - 1 - width_of(cell.label))
        drawn += [bar if cell.opens else " ", screen.highlight(cell.label, cell.background), padding]
    return "".join(drawn) + (bar if cells[-1].closes else "")
