"""Charts as SVG to put inside a page. They take the page's font and text colour, and need no CSS."""

from __future__ import annotations

import io
import logging
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any

from piecework.extras import requires_extra
from piecework.report.document import Axis, BarChart, Chart, LineChart
from piecework.report.screen import Screen
from piecework.report.svg import INK, inline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ("#3b7ddd", "#d9691f", "#1a9c7b", "#a566d4", "#d6527c", "#a08a16", "#2d9bb5", "#85858f")
"""Middle tones, which stand out from white and from near black."""
_DASHES = ("-", "--", "-.", ":")
_LONGEST_LABEL = 36
_SETTINGS = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.axisbelow": True,
    "grid.alpha": 0.13,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color"], INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
}
_DRAWING = threading.Lock()
"""matplotlib takes its SVG settings only from a global."""


def chart_svg(chart: Chart, *, narrow: bool = False) -> str:
    """The same chart always gives the same text. Any thread may call this. `narrow` suits a phone."""
    with _DRAWING, warnings.catch_warnings():
        with requires_extra("charts", "drawing charts"), _quietly():
            import matplotlib
            from matplotlib.figure import Figure
        # The browser draws the text, so matplotlib's own font need not cover it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        settings: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
        with matplotlib.rc_context(settings | _SETTINGS | {"svg.hashsalt": ascii(chart.title)}):
            height = (
                4 if isinstance(chart, LineChart) else 1.1 + (0.13 + 0.17 * _lanes(chart)) * len(chart.labels)
            )
            figure = Figure(figsize=(4.8 if narrow else 8.6, height), layout="constrained")
            axes = figure.add_subplot()
            drawn = _lines(axes, chart) if isinstance(chart, LineChart) else _bars(axes, chart)
            if narrow and isinstance(chart, BarChart):
                axes.locator_params(axis="x", nbins=3)
            if len(chart.series) > 1:
                names = [_label(each.name) for each in chart.series]
                figure.legend(drawn, names, loc="outside upper left", ncols=2 if narrow else 4)
            text = io.StringIO()
            figure.savefig(text, format="svg", transparent=True)
    return inline(text.getvalue(), Screen().safe(chart.title))


@contextmanager
def _quietly() -> Iterator[None]:
    """Importing matplotlib logs at length if it cannot keep its list of fonts, which costs only time."""
    logger = logging.getLogger("matplotlib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _lines(axes: Axes, chart: LineChart) -> list[Any]:
    drawn = [
        axes.plot(chart.xs, each.values, color=colour, linestyle=dash, linewidth=2.4 if dash == "-" else 1.6)[
            0
        ]
        for each, colour, dash in zip(chart.series, cycle(_COLOURS), cycle(_DASHES))
    ]
    for mark in chart.marks:
        fill = INK if mark.main else "none"
        axes.plot(mark.x, mark.y, "o" if mark.main else "D", color=INK, markerfacecolor=fill, markersize=6)
        axes.annotate(
            _label(mark.label),
            (mark.x, mark.y),
            xytext=(0, 9 if mark.main else -16),
            textcoords="offset points",
            ha="center",
            weight="bold" if mark.main else "normal",
        )
    if chart.x.log_base:
        axes.set_xscale("log", base=chart.x.log_base)
    if chart.y.log_base:
        axes.set_yscale("log", base=chart.y.log_base)
    axes.margins(0.05, 0.1)
    _name(axes.xaxis, chart.x)
    _name(axes.yaxis, chart.y)
    return drawn


def _bars(axes: Axes, chart: BarChart) -> list[Any]:
    rows = range(len(chart.labels))
    lanes = _lanes(chart)
    thickness = 0.66 if lanes == 1 else 0.8 / lanes
    drawn, starts, longest = [], [0.0] * len(rows), 0.0
    for place, (each, colour) in enumerate(zip(chart.series, cycle(_COLOURS))):
        middles = [row + (place % lanes - (lanes - 1) / 2) * thickness for row in rows]
        lengths = [0 if math.isnan(value) else value for value in each.values]
        drawn.append(axes.barh(middles, lengths, left=starts, height=thickness, color=colour))
        ends = [start + length for start, length in zip(starts, lengths, strict=True)]
        longest = max([longest, *ends])
        if chart.grouped or place == len(chart.series) - 1:
            for middle, end, value in zip(middles, ends, each.values if chart.grouped else ends, strict=True):
                text = _label(chart.show(value))
                axes.annotate(
                    text, (end, middle), xytext=(5, 0), textcoords="offset points", va="center_baseline"
                )
        if not chart.grouped:
            starts = ends
    axes.set_yticks(rows, list(map(_label, chart.labels)))
    axes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    axes.set_xlim(0, longest * 1.1 or 1)
    _name(axes.xaxis, chart.axis)
    return drawn


def _lanes(chart: BarChart) -> int:
    """Bars for each label."""
    return max(len(chart.series), 1) if chart.grouped else 1


def _name(side: Any, axis: Axis) -> None:
    side.set_label_text(Screen().safe(axis.label))
    side.set_major_formatter(lambda value, _: _label(axis.format(value)))
    side.set_minor_formatter("")
    side.grid(True)


def _label(text: str) -> str:
    text = Screen().safe(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
