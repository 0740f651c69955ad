"""A `Report` as the JSON that the `report` component draws. Every number is already formatted."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel

from piecework.lab.wording import for_the_page
from piecework.report import document
from piecework.report.screen import Screen

_MOST_TICKS = 6


class Paragraph(BaseModel):
    kind: Literal["paragraph"] = "paragraph"
    text: str


class Terms(BaseModel):
    kind: Literal["terms"] = "terms"
    entries: list[tuple[str, str]]


class Grid(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    marked: list[int]


class Bar(BaseModel):
    shares: list[float]
    """Each series' length, where the chart's longest bar is 1."""
    values: list[str]
    total: str


class Bars(BaseModel):
    kind: Literal["bars"] = "bars"
    title: str
    series: list[str]
    grouped: bool
    bars: list[tuple[str, Bar]]


class Scale(BaseModel):
    label: str
    ticks: list[tuple[float, str]]


class Curve(BaseModel):
    name: str
    ys: list[float]
    values: list[str]


class Lines(BaseModel):
    """Positions run from 0 to 1, rightward and upward."""

    kind: Literal["lines"] = "lines"
    title: str
    x: Scale
    y: Scale
    xs: list[float]
    x_values: list[str]
    curves: list[Curve]
    marks: list[document.Mark]


class ReportSection(BaseModel):
    title: str
    blocks: list[Paragraph | Terms | Grid | Bars | Lines]


class Outline(BaseModel):
    summary: str
    figures: list[document.KeyFigure]
    notes: list[str]
    sections: list[ReportSection]


def outline(report: document.Report) -> Outline:
    """The report's own prose is reworded for the page, but never a cell or an example."""
    return Outline(
        summary=report.summary,
        figures=list(report.figures),
        notes=[_safe(for_the_page(note)) for note in report.notes],
        sections=[
            ReportSection(title=section.title, blocks=[_block(block) for block in section.blocks])
            for section in report.sections
        ],
    )


def _safe(text: str) -> str:
    return Screen().safe(text)


def _block(block: document.Block) -> Paragraph | Terms | Grid | Bars | Lines:
    match block:
        case str():
            return Paragraph(text=_safe(for_the_page(block)))
        case document.Definitions():
            return Terms(entries=[(term, _safe(meaning)) for term, meaning in block.entries])
        case document.Table():
            return Grid(
                title=for_the_page(block.title),
                columns=[column.name for column in block.columns],
                numeric=[column.format is not None for column in block.columns],
                rows=[list(map(_safe, row)) for row in block.shown()],
                marked=list(block.marked),
            )
        case document.BarChart():
            return _bars(block)
        case document.LineChart():
            return _lines(block)


def _bars(chart: document.BarChart) -> Bars:
    rows = list(zip(*(each.values for each in chart.series), strict=True))
    lengths = [[0 if math.isnan(value) else value for value in row] for row in rows]
    longest = max((max(row) if chart.grouped else sum(row) for row in lengths), default=0) or 1
    bars = [
        Bar(
            shares=[each / longest for each in drawn],
            values=list(map(chart.show, row)),
            total=chart.show(total),
        )
        for row, drawn, total in zip(rows, lengths, chart.totals(), strict=True)
    ]
    return Bars(
        title=chart.title,
        series=[each.name for each in chart.series],
        grouped=chart.grouped,
        bars=list(zip(chart.labels, bars, strict=True)),
    )


def _lines(chart: document.LineChart) -> Lines:
    x, across = _scale(chart.x, [*chart.xs, *(mark.x for mark in chart.marks)])
    values = [value for each in chart.series for value in each.values]
    y, up = _scale(chart.y, [*values, *(mark.y for mark in chart.marks)])
    return Lines(
        title=chart.title,
        x=x,
        y=y,
        xs=list(map(across, chart.xs)),
        x_values=list(map(chart.x.format, chart.xs)),
        curves=[
            Curve(
                name=each.name, ys=list(map(up, each.values)), values=list(map(chart.y.format, each.values))
            )
            for each in chart.series
        ],
        marks=[document.Mark(mark.label, across(mark.x), up(mark.y), mark.main) for mark in chart.marks],
    )


def _scale(axis: document.Axis, values: Sequence[float]) -> tuple[Scale, Callable[[float], float]]:
    """Round ticks, and the function from a value to its position. A linear axis starts at zero."""
    base = axis.log_base

    def flat(value: float) -> float:
        return math.log(value, base) if base else value

    low, high = (flat(min(values)) if base else 0), flat(max(values))
    margin = (high - low) * 0.04 or 1
    low, high = (low - margin if base else low), high + margin
    rough = (high - low) / _MOST_TICKS
    if base:
        step = math.ceil(rough)
    else:
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)

    def position(value: float) -> float:
        return round((flat(value) - low) / (high - low), 4)

    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    ticks = [base ** (n * step) if base else n * step for n in steps]
    return Scale(label=axis.label, ticks=[(position(tick), axis.format(tick)) for tick in ticks]), position
