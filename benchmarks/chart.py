#!/usr/bin/env python3
"""Draw piecework beside the fastest correct peer, from the rows that side_by_side.py saved.

    python side_by_side.py batch --corpus prose,world --save rows.json
    python chart.py rows.json batch.svg

Each corpus gets a panel, and all panels have one scale. The same rows give the same bytes. It needs
matplotlib, which Piecework does not install.
"""

import argparse
import io
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from side_by_side import VOCABS, read_rows

Row = dict[str, Any]

TITLES = {"batch": "Batch encoding", "short": "Short calls", "decode": "Decoding", "start": "Start-up"}
# The bars differ in lightness as well as hue, and each is named, so nothing rests on colour.
OURS, PEER, INK = "#0b4f9e", "#8a929b", "#1f2328"
BAR = 0.38
STYLE = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "svg.hashsalt": "piecework",  # element IDs are otherwise random
}


def panel_of(rows: list[Row], work: str, corpus: str) -> list[Row]:
    """The rows of one corpus, in the order of VOCABS."""
    found = [row for row in rows if (row["work"], row["corpus"]) == (work, corpus)]
    if not found:
        sys.exit(f"no {work} row is for {corpus}; save one with side_by_side.py, or change --corpus")
    for row in found:
        if not row["ratio"]:
            sys.exit(f"{work} {row['vocab']} {corpus} lacks a correct piecework or peer; measure it again")
    return sorted(found, key=lambda row: list(VOCABS).index(row["vocab"]))


def contenders(row: Row) -> list[tuple[str, float]]:
    """Piecework and the fastest peer, each with its figure."""
    figures = {name: engine["median"] for name, engine in row["engines"].items()}
    ours = figures.pop("piecework")
    peer = (min if row["unit"] == "ms" else max)(figures, key=figures.__getitem__)
    return [("Piecework", ours), (peer, figures[peer])]


def labels(row: Row) -> list[str]:
    ours, peer = (f"{name} {figure:,.{int(figure < 100)}f}" for name, figure in contenders(row))
    return [f"{ours} ({row['ratio']:.2f}×)", peer]


def heading(row: Row) -> str:
    better = "shorter" if row["unit"] == "ms" else "longer"
    threads = f"{row['threads']} core{'s' * (row['threads'] != 1)}"
    return f"{TITLES[row['work']]} on {threads}, in {row['unit']} ({better} is faster)"


def draw_panel(axes: Any, rows: list[Row], vocabs: list[str]) -> None:
    for row in rows:
        middle = vocabs.index(row["vocab"])
        figures = [figure for _, figure in contenders(row)]
        bars = axes.barh([middle - BAR / 2, middle + BAR / 2], figures, BAR * 0.92, color=[OURS, PEER])
        ours, _ = axes.bar_label(bars, labels(row), padding=4, fontsize=9)
        ours.set_color(OURS)
    axes.set_title(rows[0]["corpus"], loc="left", fontweight="bold", fontsize=11)
    axes.set_yticks(range(len(vocabs)), vocabs)
    axes.set_ylim(len(vocabs) - 0.5, -0.5)
    axes.set_xlabel(rows[0]["unit"])
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)


def draw(panels: list[list[Row]]) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    rows = [row for panel in panels for row in panel]
    vocabs = [name for name in VOCABS if any(row["vocab"] == name for row in rows)]
    with matplotlib.style.context(["default", STYLE]):
        size = (max(7.5, 1.2 + 4.2 * len(panels)), 1.5 + 0.5 * len(vocabs))
        figure = Figure(size, layout="constrained", facecolor="white")
        figure.get_layout_engine().set(w_pad=0.12, h_pad=0.08)
        grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, panel in zip(grid, panels, strict=True):
            draw_panel(axes, panel, vocabs)
        longest = max(value for row in rows for _, value in contenders(row))
        grid[0].set_xlim(0, longest * 1.75)  # room for the labels
        figure.suptitle(f"{heading(rows[0])}\nPiecework beside the fastest peer that gives the right result")
        out = io.StringIO()
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return described(out.getvalue(), rows)


def described(svg: str, rows: list[Row]) -> str:
    """With a title and every figure as text, for screen readers."""
    text = " ".join(f"{row['vocab']}, {row['corpus']}: {', '.join(labels(row))}." for row in rows)
    tag, _, rest = svg[svg.index("<svg") :].partition(">")
    return (
        f'{tag} role="img">\n <title>{escape(heading(rows[0]))}</title>\n <desc>{escape(text)}</desc>{rest}'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=Path, help="the file of side_by_side.py --save")
    parser.add_argument("svg", type=Path, help="the file to write")
    parser.add_argument("--work", choices=TITLES, default="batch")
    parser.add_argument("--corpus", default="prose,world")
    parser.add_argument("--mb", type=float, help="only the rows measured with this --mb")
    parser.add_argument("--threads", type=int, help="only the rows measured with this --threads")
    args = parser.parse_args()
    if args.svg.suffix != ".svg":
        parser.error(f"the chart is an SVG, so {args.svg} must end in .svg")
    rows = [
        row
        for row in read_rows(args.rows)
        if args.mb in (None, row["mb"]) and args.threads in (None, row["threads"])
    ]
    panels = [panel_of(rows, args.work, corpus) for corpus in args.corpus.split(",")]
    for option in ("mb", "threads"):
        if len(values := sorted({row[option] for panel in panels for row in panel})) > 1:
            sys.exit(f"the rows were measured with --{option} {values}; choose one with --{option}")
    try:
        args.svg.write_text(draw(panels), encoding="utf-8")
    except ModuleNotFoundError as error:
        sys.exit(f"{error.name} is not installed; pip install matplotlib")
    except OSError as error:
        sys.exit(f"cannot write {args.svg}: {error.strerror}")


if __name__ == "__main__":
    main()
