"""JSON: each item of a top-level array is a record, and so is any other top-level value.

The array is never held whole. After a syntax error nothing shows where the next record starts, so that stops
the run even where bad records are skipped.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from piecework.corpus import limits
from piecework.corpus.formats.shared import batched, sampled
from piecework.corpus.model import Batch, Record
from piecework.corpus.source import Source

_VISIBLE = re.compile(r"[^ \t\r\n\ufeff\x1a]")
# A literal, an escape or a number that the buffer cuts short fails within this distance of its end.
_EDGE = 16


def sample(source: Source) -> list[Any]:
    return sampled(source, records(source))


def batches(source: Source) -> Iterator[Batch]:
    return batched(source, records(source))


def records(source: Source) -> Iterator[Record]:
    cursor = _Cursor(source)
    while sign := cursor.peek():
        if sign != "[":
            yield from cursor.record()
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


class _Cursor:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._blocks = codecs.iterdecode(source.blocks(), "utf-8", "surrogateescape")
        self._parse = json.JSONDecoder().raw_decode
        self._newline = source.layout.newline.decode()
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (match := _VISIBLE.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._fill():
                return ""
        self._move(match.start())
        return match[0]

    def step(self) -> None:
        self._at += 1

    def record(self) -> Iterator[Record]:
        """The next value, unless its bytes are bad."""
        self.peek()
        value, end = self._value()
        line, data = self._line, self._text[self._at : end].encode("utf-8", "surrogateescape")
        if len(data) > limits.RECORD_BYTES:
            self._source.refuse(line, limits.too_long())
        if limits.is_too_deep(data):
            self._source.refuse(line, limits.TOO_DEEP)
        self._move(end)
        try:
            data.decode()
        except UnicodeDecodeError as error:
            self._source.reject_bytes(line + data.count(self._newline.encode(), 0, error.start), error)
        else:
            yield Record(line, value)

    def fail(self, cause: str) -> NoReturn:
        self._source.fail(self._line, f"not valid JSON ({cause}); fix it, or take the file whole with --raw")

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
