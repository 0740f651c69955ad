"""A `Report` as lines for a terminal. A chart's series differ by sign, so nothing depends on colour."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, cycle, pairwise

from piecework.report.document import BarChart, Block, Definitions, LineChart, Report, Table
from piecework.report.screen import Screen, width_of
from piecework.report.table import table

_WIDEST_PROSE = 100
_CHART_ROWS, _CHART_COLUMNS = 13, 68


def report_lines(screen: Screen, report: Report) -> Iterator[str]:
    yield screen.bold(screen.safe(report.title))
    yield from wrapped(screen, report.summary)
    if report.figures:
        yield ""
        yield from table(
            screen, [(each.label, each.value, each.detail) for each in report.figures], align="<><"
        )
    if report.notes:
        yield ""
    for note in report.notes:
        yield from wrapped(screen, note, "- ")
    for section in report.sections:
        drawn = [lines for block in section.blocks if (lines := list(_block(screen, block)))]
        if drawn and section.title:
            drawn[0].insert(0, screen.bold(screen.safe(section.title)))
        for lines in drawn:
            yield from ("", *lines)


def _block(screen: Screen, block: Block) -> Iterator[str]:
    if isinstance(block, str):
        yield from wrapped(screen, block)
    elif isinstance(block, Definitions):
        yield from table(screen, block.entries, align="<<")
    elif isinstance(block, Table):
        yield from wrapped(screen, block.title)
        align = "".join(">" if column.format else "<" for column in block.columns)
        lines = table(screen, block.shown(), align=align, header=[column.name for column in block.columns])
        for row, line in enumerate(lines, -1):
            yield screen.bold(line) if row in block.marked else line
    elif block.in_terminal:
        yield from wrapped(screen, block.title)
        yield from _lines(screen, block) if isinstance(block, LineChart) else _bars(screen, block)


def _bars(screen: Screen, chart: BarChart) -> Iterator[str]:
    signs = "█░▓▒#=+:" if screen.encodes("█░▓▒") else "#=+:*o~."
    rows = [("" if at else label, lane) for label, lanes in chart.lanes() for at, lane in enumerate(lanes)]
    starts = list(table(screen, [(label, lane.total) for label, lane in rows], align="<>"))
    room = max(min(screen.width - max(map(width_of, starts), default=0) - 2, _CHART_COLUMNS), 10)
    for start, (_, lane) in zip(starts, rows, strict=True):
        ends = pairwise(round(end * room) for end in accumulate((it[1] for it in lane.parts), initial=0))
        bar = (signs[it[0] % len(signs)] * (b - a) for it, (a, b) in zip(lane.parts, ends, strict=True))
        yield f"{start}  {''.join(bar)}".rstrip()
    if len(chart.series) > 1:
        yield _legend(screen, chart, signs)


def _lines(screen: Screen, chart: LineChart) -> Iterator[str]:
    """Of the marks, only a main one is drawn."""
    from numpy import interp

    frame, signs = ("│└─", "•+x·~") if screen.encodes("│└─•·") else ("|+-", "*+x.~")
    marks = [mark for mark in chart.marks if mark.main]
    x, y = replace(chart, marks=marks).scales()
    right, top = max(min(screen.width - 10, _CHART_COLUMNS), 20) - 1, _CHART_ROWS - 1
    grid = [[" "] * (right + 1) for _ in range(top + 1)]
    places = [x.place(value) * right for value in chart.xs]
    columns = range(round(places[0]), round(places[-1]) + 1)
    for series, sign in reversed(list(zip(chart.series, cycle(signs)))):
        heights = interp(columns, places, list(map(y.place, series.values)))
        for column, height in zip(columns, heights, strict=True):
            grid[round(height * top)][column] = sign
    for mark in marks:
        grid[round(y.place(mark.y) * top)][round(x.place(mark.x) * right)] = screen.bold("O")

    labels = {round(place * top): screen.safe(label) for place, label in y.ticks()}
    margin = max(map(len, labels.values()), default=0)
    for row in range(top, -1, -1):
        yield f"{labels.get(row, ''):>{margin}} {frame[0]}{''.join(grid[row])}".rstrip()
    yield f"{'':{margin}} {frame[1]}{frame[2] * (right + 1)}"
    line = ""
    for place, label in x.ticks():
        if (start := margin + 2 + round(place * right) - len(label) // 2) > len(line):
            line = line.ljust(start) + screen.safe(label)
    yield line
    yield screen.safe(chart.x.label + " (log scale)" * bool(chart.x.log_base)).center(margin + right).rstrip()
    yield "  ".join([_legend(screen, chart, signs), *(f"O {screen.safe(mark.label)}" for mark in marks)])


def _legend(screen: Screen, chart: BarChart | LineChart, signs: str) -> str:
    return "  ".join(f"{sign} {screen.safe(each.name)}" for each, sign in zip(chart.series, cycle(signs)))


def wrapped(screen: Screen, text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        screen.safe(text),
        max(min(screen.width, _WIDEST_PROSE), 20),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
