"""JSON: each item of a top-level array is a record, and so is any other top-level value.

An object that holds a whole table, as an API or pandas writes it, gives its rows.

The array is never held whole. After a syntax error nothing shows where the next record starts, so that stops
the run even where bad records are skipped.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from piecework.corpus import fields, limits
from piecework.corpus.model import Record
from piecework.corpus.source import Source
from piecework.errors import Advice

_VISIBLE = re.compile(r"[^ \t\r\n\ufeff\x1a]")
# A literal, an escape or a number that the buffer cuts short fails within this distance of its end.
_EDGE = 16
_WRAPPERS = ("data", "records", "rows", "items", "results")


def records(source: Source) -> Iterator[Record]:
    cursor = _Cursor(source)
    while sign := cursor.peek():
        if sign != "[":
            for record in cursor.record():
                rows = rows_of(record.value, source.options.field)
                yield from [record] if rows is None else (Record(record.number, row) for row in rows)
            continue
        cursor.step()
        sign = cursor.peek()
        while sign != "]":
            yield from cursor.record()
            sign = cursor.peek()
            if sign == ",":
                cursor.step()
            elif sign != "]":
                cursor.fail("Expecting ',' or ']'" if sign else "The array is not closed")
        cursor.step()


def rows_of(value: Any, field: str | None) -> list[Any] | None:
    """The rows of `{"data": [...]}`, or of a table in any of pandas' orients. None for an ordinary record."""
    if not isinstance(value, dict) or not value:
        return None
    keys = {fields.fold(key) for key in value}
    if field and "." in field and fields.fold(field.partition(".")[0]) in keys:
        return None  # The path starts at the object itself.
    named = not keys.isdisjoint([fields.fold(field)] if field else fields.USUAL_NAMES)
    first = next(iter(value.values()))
    even = first and all(isinstance(each, dict) and each.keys() == first.keys() for each in value.values())
    if even and (all(map(str.isdecimal, first)) or (named and len(value) > 1)):
        return [{name: column[row] for name, column in value.items()} for row in first]
    if all(map(str.isdecimal, value)) and not (field and named):
        return list(value.values())
    lists = {key: each for key, each in value.items() if isinstance(each, list)}
    key = next((key for key in _WRAPPERS if key in lists), None)
    if key is None or named or not keys.isdisjoint(fields.LOG_NAMES):
        return None
    rows, header = lists.pop(key), lists.get("columns", [])
    if header and all(isinstance(row, list) and len(row) == len(header) for row in rows):
        return [dict(zip(map(str, header), row, strict=True)) for row in rows]
    others = any(isinstance(item, dict) for each in lists.values() for item in each[:1])
    return rows if rows and isinstance(rows[0], dict | str) and not others else None


class _Cursor:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._blocks = codecs.iterdecode(source.blocks(), "utf-8", "surrogateescape")
        self._parse = json.JSONDecoder().raw_decode
        self._newline = source.layout.newline.decode()
        self._text, self._at, self._line = "", 0, 1
        self._offset = 0
        """Of the character at `_at`, in bytes."""

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (match := _VISIBLE.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._fill():
                return ""
        self._move(match.start())
        return match[0]

    def step(self) -> None:
        self._move(self._at + 1)

    def record(self) -> Iterator[Record]:
        """The next value, unless its bytes are bad."""
        self.peek()
        value, end = self._value()
        line, data = self._line, self._text[self._at : end].encode("utf-8", "surrogateescape")
        if len(data) > limits.RECORD_BYTES:
            self._source.refuse(line, limits.too_long())
        if limits.is_too_deep(data):
            self._source.refuse(line, limits.TOO_DEEP)
        offset = self._offset
        self._move(end)
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line += data.count(self._newline.encode(), 0, error.start)
            self._source.reject(line, self._source.undecodable(line, error, offset))
        else:
            yield Record(line, value)

    def fail(self, cause: str) -> NoReturn:
        self._source.fail(self._line, Advice(f"not valid JSON ({cause})", "fix it", limits.TAKE_WHOLE))

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._parse(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + _EDGE > len(self._text)
                if not (cut and self._fill()):
                    self._move(error.pos)
                    self.fail(error.msg.removesuffix(" at").removesuffix(" starting"))
            except RecursionError:
                self._source.refuse(self._line, limits.TOO_DEEP)
            except ValueError:
                self.fail("A number has too many digits")
            else:
                if end + _EDGE <= len(self._text) or isinstance(value, dict | list | str) or not self._fill():
                    return value, end

    def _move(self, to: int) -> None:
        self._line += self._text.count(self._newline, self._at, to)
        self._offset += len(self._text[self._at : to].encode("utf-8", "surrogateescape"))
        self._at = to

    def _fill(self) -> bool:
        """Double what is held, so that a long record is parsed only a few times. False at the end."""
        held = len(self._text) - self._at
        if held > limits.RECORD_BYTES:
            self._source.refuse(self._line, limits.too_long())
        more, added = [], 0
        for block in self._blocks:
            more.append(block)
            added += len(block)
            if added >= held or held + added > limits.RECORD_BYTES:
                break
        if added:
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return added > 0
