"""CSV and TSV: a record a row, between commas, semicolons, tabs or bars.

A row must be as wide as the header, empty cells at its end aside: any other width means that a delimiter or a
line end in some cell lacks quotes, and that the text would be read in part.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from piecework.corpus import fields, limits
from piecework.corpus.formats import lines, tables
from piecework.corpus.model import Layout, Record, suffix_of
from piecework.corpus.source import Source
from piecework.errors import Advice, Remedy

_DELIMITERS = ",;\t|"
_STATED = re.compile(rb'"?sep=([ -~\t])"?[\r\n]')  # Excel's way to name the delimiter


def examine(source: Source) -> fields.Columns:
    """Settle the delimiter and the header, and return the columns."""
    first = next(source.blocks(), b"")
    # Cells may hold line ends of another kind, so the first one decides.
    newline = b"\r" if re.match(rb"[^\r\n]*+\r++[^\n]", first) else b"\n"
    base = source.layout = replace(source.layout, format="csv", newline=newline)
    if stated := _STATED.match(first):
        order = stated[1].decode().replace('"', ",")
    else:
        order = "\t,;|" if suffix_of(source.name) in (".tsv", ".tab") else _DELIMITERS
    trials = [_trial(source, replace(base, delimiter=sign)) for sign in order]
    _, layout, rows = max(trials, key=lambda trial: trial[0])
    if not rows:
        return {}
    table = tables.table_of(rows, source.options.field, newline.decode(), base.whole_records)
    line = table.header_row
    above = takewhile(lambda row: row[0] < line, _rows(source, layout))
    broken = next((row for row in above if isinstance(row[1], str)), None)
    if broken and line not in [rows[index][0] for index in tables.naming(rows, source.options.field)]:
        remedy = Remedy("if it is no header, name a column with", "field")
        source.fail(broken[0], Advice(str(broken[1]), "fix it", remedy))
    tables.check_header(source, table._replace(titled=True) if broken else table)
    field = None if table.field is None else (table.field,)
    source.layout = replace(layout, header=tuple(table.header), header_line=line, field=field)
    return table.columns


def records(source: Source) -> Iterator[Record]:
    layout = source.layout
    if layout.field and layout.field[0] in layout.header:
        tables.column_index(source, layout.header, layout.field[0])
    return tables.records(source, layout.header, _sound_rows(source), headed=layout.header_line > 0)


def _sound_rows(source: Source) -> Iterator[tables.Row]:
    header, header_line = source.layout.header, source.layout.header_line
    needed = max((index + 1 for index, name in enumerate(header) if name.strip()), default=0)
    for number, cells in _rows(source, source.layout):
        if number <= header_line:
            continue
        if isinstance(cells, str):
            source.reject(number, cells)
        elif len(cells) < needed or tables.filled(cells[len(header) :]):
            other = "the header has" if header_line else "the table has"
            cause = f"the row has {len(cells)} cell{'s' * (len(cells) != 1)}, but {other} {needed}"
            source.reject(number, cause, "put quotes around cells that hold a delimiter or a line end")
        else:
            yield number, cells


def _trial(source: Source, layout: Layout) -> tuple[tuple[float, ...], Layout, list[tables.Row]]:
    """How well a delimiter fits the first rows, and those rows."""
    rows: list[tables.Row] = []
    broken = characters = 0
    for number, cells in _rows(source, layout):
        if isinstance(cells, str):
            broken += 1
        else:
            rows.append((number, cells))
            characters += sum(map(len, cells))
        if len(rows) + broken > fields.SAMPLE_RECORDS or (characters > limits.BLOCK_BYTES and len(rows) > 3):
            break
    fit: tuple[float, ...] = (0,)
    if rows:
        index = tables.header_index(rows, source.options.field, layout.newline.decode())
        width = len(rows[index][1])
        even = sum(len(cells) == width for _, cells in rows[index:]) / (len(rows) + broken)
        named = index in tables.naming(rows, source.options.field)
        fit = (named, width > 1 and even >= 0.5, even)
        if width > 1 and not layout.spaced and all(cell.startswith(" ") for cell in rows[index][1][1:]):
            return _trial(source, replace(layout, spaced=True))
    if broken and layout.delimiter == "\t" and layout.quoted:
        # Many programs write TSV with no quoting at all, so that a cell may simply start with a quote.
        bare = _trial(source, replace(layout, quoted=False))
        if bare[0][-1] == 1:
            return bare
    return fit, layout, rows


def _rows(source: Source, layout: Layout) -> Iterator[tuple[int, list[str] | str]]:
    """Each row that is not empty, or the cause if it is broken, after the number of its first line."""
    start, size = 1, 0
    undecodable: list[str] = []

    def decoded() -> Iterator[str]:
        nonlocal size
        for group in lines(source):
            for number, offset, line in group.each():
                size += len(line)
                if size > limits.RECORD_BYTES:
                    source.refuse(start, limits.too_long())
                try:
                    text = line.decode()
                except UnicodeDecodeError as error:
                    undecodable.append(source.undecodable(number, error, offset))
                    text = line.decode("utf-8", "replace")
                if number == start:  # A byte-order mark starts a row where files were joined.
                    text = "" if number == 1 and _STATED.match(line) else text.removeprefix("\ufeff")
                yield text

    # The module's limit is for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE
    reader = csv.reader(
        decoded(), delimiter=layout.delimiter, quoting=quoting, skipinitialspace=layout.spaced, strict=True
    )
    while True:
        start, size = reader.line_num + 1, 0
        undecodable.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield start, _cause(error, start, reader.line_num)
        else:
            if undecodable:
                yield start, undecodable[0]
            elif any(map(str.strip, cells)) and cells != ["\x1a"]:  # Ctrl-Z ends a file from DOS.
                yield start, cells


def _cause(error: csv.Error, start: int, end: int) -> str:
    extent = f" (the row runs to line {end})" if end > start else ""
    if "end of data" in str(error):
        return f"a quote is never closed{extent}"
    if "new-line" in str(error):
        return f"a cell without quotes holds a carriage return{extent}"
    return f"a quote inside a quoted cell is not doubled{extent}"
