"""xlsx: a record a row, from every visible sheet that has the field. Formulas give their values."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, BinaryIO

from piecework.corpus import fields, limits
from piecework.corpus.formats import tables
from piecework.corpus.model import Record
from piecework.corpus.source import Source
from piecework.errors import FormatError, InputError, LimitError, PieceworkError
from piecework.extras import requires_extra

# openpyxl lets through whatever its parsers raise. SyntaxError covers XML's errors, and RuntimeError an
# archive that is encrypted or packed by an unknown method.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ArithmeticError,
    AttributeError,
    LookupError,
    ValueError,
    TypeError,
    SyntaxError,
    OSError,
    RuntimeError,
)
_SHEET_ROWS = 1 << 20
"""The format's own limit. openpyxl makes up each row that a file skips, so a wild number would never end."""


def records(source: Source) -> Iterator[Record]:
    whole = source.layout.whole_records
    source.unit = "row"
    with _opened(source) as load:
        sheets = load(True).worksheets
        found = [(sheet, table) for sheet in sheets if (table := _table(sheet, source.options.field, whole))]
        visible = [table for sheet, table in found if sheet.sheet_state == "visible"]
        name = None if whole or not visible else _settle_field(source, visible)
        for sheet, table in found:
            title = sheet.title
            matches = (cell for cell in table.header if name and fields.fold(cell) == fields.fold(name))
            column = table.field or (name if name in table.header else next(matches, None))
            if sheet.sheet_state != "visible" or (name and not column):
                why = f"has no column '{name}'" if sheet.sheet_state == "visible" else "is hidden"
                source.note(f"the sheet '{title}' {why}, and is not read")
                continue
            source.unit = f"sheet '{title}', row" if len(sheets) > 1 else "row"
            if len(visible) > 1:
                source.note(f"reading the sheet '{title}'")
            tables.check_header(source, table)
            rows = _sound_rows(source, sheet, table, column, load)
            yield from tables.records(source, table.header, rows, headed=table.header_row > 0)


def _settle_field(source: Source, found: list[tables.Table]) -> str:
    columns: fields.Columns = {}
    spellings: dict[str, str] = {}
    # A sheet with nothing under its one row is a cover or a remark.
    for table in [table for table in found if any(table.columns.values())] or found:
        for (name,), values in table.columns.items():
            columns.setdefault((spellings.get(fields.fold(name), name),), []).extend(values)
        spellings = {fields.fold(name): name for name in table.header} | spellings
    numbered = [(table.field,) for table in found if table.field is not None]
    if not numbered and all(table.doubtful for table in found):
        tables.check_header(source, found[0])
    path = numbered[0] if numbered else fields.choose(source, columns)
    if not numbered and path not in columns:
        raise InputError(
            f"{source.name} has no column '{fields.dotted(path)}'; choose from {fields.listing(columns)}"
        )
    source.layout = replace(source.layout, field=path)
    return fields.dotted(path)


def _sound_rows(
    source: Source, sheet: Any, table: tables.Table, column: str | None, load: Callable[[bool], Any]
) -> Iterator[tables.Row]:
    index = None if column is None else tables.column_index(source, table.header, column)
    formulas: Iterator[tuple[int, Any]] | None = None
    for number, row in _rows(sheet):
        if number <= table.header_row:
            continue
        cells = list(map(_text, row))
        cell = row[index] if index is not None and index < len(row) else None
        if cell is not None and cell.data_type == "e":
            source.reject(number, f"'{column}' holds the error {cell.value}")
            continue
        # A cell that is stored with no value may be a formula that no spreadsheet has worked out.
        if cell is not None and cell.value is None and cell.data_type == "n" and hasattr(cell, "row"):
            formulas = formulas or _rows(load(False)[sheet.title])
            if next(twin for at, twin in formulas if at == number)[index].data_type == "f":
                cause = f"'{column}' holds a formula with no saved value"
                source.reject(number, cause, "open and save the file in a spreadsheet")
                continue
        if tables.filled(cells):
            cells += [""] * (len(table.header) - len(cells))
            yield number, cells


@contextmanager
def _opened(source: Source) -> Iterator[Callable[[bool], Any]]:
    """Gives a function that loads the workbook: with values if it is passed True, else with formulas."""
    with requires_extra("xlsx", f"reading {source.name}"):
        import openpyxl

    with source.seekable() as file, ExitStack() as stack:

        @cache
        def load(values: bool) -> Any:
            with warnings.catch_warnings(action="ignore"):  # about styles and other things that are not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
            return stack.enter_context(closing(book))

        try:
            _check_sizes(source.name, file)
            yield load
        except PieceworkError:
            raise
        except _DAMAGE as error:
            cause = " ".join(str(error).split())[:120]
            raise FormatError(
                f"{source.name} cannot be read as xlsx ({cause}); save it again, or as CSV"
            ) from error


def _check_sizes(name: str, file: BinaryIO) -> None:
    """The sizes that the archive states can be trusted, as `zipfile` reads no further."""
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("xl/media/")]
    packed, unpacked = sum(m.compress_size for m in members), sum(m.file_size for m in members)
    limits.check_expansion(name, packed, unpacked, limits.RECORD_BYTES)
    for member in members:
        if member.file_size > limits.WORKBOOK_TABLE_BYTES and "/worksheets/" not in member.filename:
            raise LimitError(
                f"{name}: {member.filename} is over the limit of {limits.WORKBOOK_TABLE_BYTES >> 20} MiB; "
                "save the sheet as CSV"
            )


def _table(sheet: Any, field: str | None, whole_records: bool) -> tables.Table | None:
    texts = ((number, list(map(_text, row))) for number, row in _rows(sheet))
    rows = list(islice((row for row in texts if tables.filled(row[1])), fields.SAMPLE_RECORDS))
    return tables.table_of(rows, field, None, whole_records) if rows else None


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs state a size that is too small.
    rows, skipped = enumerate(sheet.iter_rows(), 1), 0
    while True:
        with warnings.catch_warnings(action="ignore"):
            some = list(islice(rows, 64))
        if not some:
            return
        if (skipped := skipped + sum(not row for _, row in some)) > _SHEET_ROWS:
            raise ValueError(
                f"the sheet '{sheet.title}' skips more than the {_SHEET_ROWS:,} rows that it can have"
            )
        yield from (each for each in some if each[1])


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        # The format spells a carriage return, like other control characters, as _x000D_.
        return re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
