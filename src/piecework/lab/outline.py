"""A `Report` as the JSON that `lib/report.js` builds its elements from."""

from __future__ import annotations

from pydantic import BaseModel

from piecework.lab.errors import as_field
from piecework.report.document import Report
from piecework.report.markup import Element, drawn, key_figures
from piecework.report.screen import Screen


class ReportSection(BaseModel):
    title: str
    blocks: list[Element]


class Outline(BaseModel):
    summary: str
    figures: Element
    notes: list[str]
    sections: list[ReportSection]


def outline(report: Report) -> Outline:
    """It keeps the excerpts, since the visitor sees only their own text."""
    report = report.worded(as_field)
    return Outline(
        summary=report.summary,
        figures=key_figures(report.figures),
        notes=list(map(Screen().safe, report.notes)),
        sections=[
            ReportSection(title=each.title, blocks=[drawn(block, each.title) for block in each.blocks])
            for each in report.sections
        ],
    )
