"""One module a format, imported when a file needs it, and what they share.

A module has `records(source)`, or `batches(source)` where documents come by a way of their own, or both. It
reports bad records to its `Source`, and holds no more than a block and a record at a time.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import accumulate, count, islice
from typing import Any, NamedTuple

from piecework.corpus import fields, limits
from piecework.corpus.model import Batch, Record
from piecework.corpus.source import Source

_BATCH_RECORDS = 1 << 15
_WHOLE_RECORDS = 32
_MODULES = {
    "text": "text",
    "jsonl": "json_lines",
    "json": "json_values",
    "csv": "delimited",
    "parquet": "columnar",
    "arrow": "columnar",
    "xlsx": "workbook",
}


def module_of(source: Source) -> Any:
    return import_module(f"piecework.corpus.formats.{_MODULES[source.layout.format]}")


def records(source: Source) -> Iterator[Record]:
    yield from module_of(source).records(source)


def batches(source: Source) -> Iterator[Batch]:
    if source.layout.whole_records:
        rest = records(source)
        while some := list(islice(rest, _WHOLE_RECORDS)):
            yield Batch([], records=some)
    elif hasattr(module := module_of(source), "batches"):
        yield from module.batches(source)
    else:
        yield from batched(source, records(source))


class Lines(NamedTuple):
    """Whole lines, with their ends."""

    number: int
    offset: int
    found: list[bytes]

    def each(self) -> Iterator[tuple[int, int, bytes]]:
        """Each line after its number and its offset."""
        return zip(count(self.number), accumulate(map(len, self.found), initial=self.offset), self.found)


def lines(source: Source) -> Iterator[Lines]:
    newline = source.layout.newline
    number, offset, held = 1, 0, 0
    unfinished: list[bytes] = []
    for block in source.blocks():
        # `readlines` searches with memchr, several times as fast as `split`.
        found = io.BytesIO(block).readlines() if newline == b"\n" else _split_at_returns(block)
        if not found:
            continue
        if held + len(found[0]) > limits.RECORD_BYTES:
            source.refuse(number, limits.too_long())
        tail = b"" if block.endswith(newline) else found.pop()
        if found:
            found[0] = b"".join([*unfinished, found[0]])
            unfinished, held = [], 0
            for start in range(0, len(found), _BATCH_RECORDS):
                some = found[start : start + _BATCH_RECORDS]
                yield Lines(number + start, offset, some)
                offset += sum(map(len, some))
            number += len(found)
        unfinished.append(tail)
        held += len(tail)
    if held:
        yield Lines(number, offset, [b"".join(unfinished)])


def _split_at_returns(block: bytes) -> list[bytes]:
    *ended, tail = block.split(b"\r")
    return [line + b"\r" for line in ended] + ([tail] if tail else [])


def batched(source: Source, found: Iterable[Record]) -> Iterator[Batch]:
    documents: list[str] = []
    numbers: list[int] = []
    characters, hollow = 0, False
    for record in found:
        try:
            texts = fields.texts_at(record.value, source.layout.field or ())
            if not texts:
                source.note("some records have an empty list in place of text; they give no document")
        except fields.NoText as error:
            texts = []
            source.reject(record.number, str(error))
        for text in texts:
            if len(text) > limits.RECORD_BYTES:
                source.refuse(record.number, limits.too_long())
            if not text and not hollow and source.layout.format in ("csv", "xlsx"):
                hollow = True
                source.note("some rows have no text in the field; each is an empty document")
            documents.append(text)
            numbers.append(record.number)
            characters += len(text)
        if characters >= limits.BLOCK_BYTES or len(documents) + len(source.bad) >= _BATCH_RECORDS:
            yield Batch(documents, numbers=numbers)
            documents, numbers, characters = [], [], 0
    if documents or source.bad:
        yield Batch(documents, numbers=numbers)


def sampled(source: Source, found: Iterable[Record]) -> list[Any]:
    """The first records' values: enough to show the fields, and few if they are long."""
    values = []
    start = source.bytes_previewed
    for record in found:
        values.append(record.value)
        long = len(values) > 1 and source.bytes_previewed - start > limits.BLOCK_BYTES
        if long or len(values) == fields.SAMPLE_RECORDS:
            break
    return values
