"""Plain aligned columns, as `wc` and `ls` print them: never wrapped or cut, so they also suit `awk`.

Importing rich's tables would take longer than counting a small file does.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from piecework.report.screen import Screen, width_of

_GAP = "  "


def table(
    screen: Screen, rows: Iterable[Sequence[object]], *, align: str, header: Sequence[str] = ()
) -> Iterator[str]:
    """Lines for `rows`, with every cell made safe. `align` has a `<` or a `>` for each column."""
    cells = [[screen.safe(str(cell)) for cell in row] for row in ([header, *rows] if header else rows)]
    # A last column that is flush left needs no padding, so it is not measured.
    padded = align.removesuffix("<")
    widths = [max((width_of(row[column]) for row in cells), default=0) for column in range(len(padded))]
    for number, row in enumerate(cells):
        for column, (side, width) in enumerate(zip(padded, widths, strict=True)):
            padding = " " * (width - width_of(row[column]))
            row[column] = row[column] + padding if side == "<" else padding + row[column]
        line = _GAP.join(row).rstrip(" ")
        yield screen.bold(line) if header and number == 0 else line


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
