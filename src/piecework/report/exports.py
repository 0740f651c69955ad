"""Results for other programs: as JSON, and as CSV that a spreadsheet opens without running any of it."""

from __future__ import annotations

import csv
import dataclasses
import io
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from piecework.errors import Wording, as_keyword, worded
from piecework.report.document import Cell, Report, Table
from piecework.report.screen import Screen

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_json(value: Any, wording: Wording = as_keyword) -> Any:
    """Dataclasses and named tuples become objects, `Decimal` a number, and NaN or infinity null."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): to_json(each, wording) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each, wording) for each in value]
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return worded(value, wording)
    if value is None or isinstance(value, int):
        return value
    raise TypeError(f"{type(value).__name__} has no form in JSON")


def report_csv(report: Report) -> str:
    """The report's first table, which should be its main one: a CSV file has one header."""
    return table_csv(next(block for block in report.blocks() if isinstance(block, Table)))


def table_csv(table: Table) -> str:
    """Numbers are bare and unrounded, and a missing value is an empty cell."""
    text = io.StringIO()
    # Text is always quoted, so that a spreadsheet which also splits at ";" finds no new cell inside it.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in [[column.name for column in table.columns], *table.rows])
    return text.getvalue()


class _Fixed(Decimal):
    def __str__(self) -> str:
        return f"{self:f}"


def _cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        text = Screen().safe(cell)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return _Fixed(cell) if isinstance(cell, Decimal) else cell
