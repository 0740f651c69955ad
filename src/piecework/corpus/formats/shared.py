"""What the formats share: whole lines out of blocks, and batches out of records."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import accumulate, count
from typing import Any, NamedTuple

from piecework.corpus import fields, limits
from piecework.corpus.model import Batch, Record
from piecework.corpus.source import Source

_BATCH_RECORDS = 1 << 15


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


def texts_of(source: Source, record: Record) -> list[str]:
    """The documents in a record. A bad one has none."""
    try:
        texts = fields.texts_at(record.value, source.layout.field or ())
    except fields.NoText as error:
        source.reject(record.number, str(error))
        return []
    if not texts:
        source.note("some records have an empty list in place of text; they give no document")
    return texts


def batched(source: Source, records: Iterable[Record]) -> Iterator[Batch]:
    documents: list[str] = []
    numbers: list[int] = []
    characters, hollow = 0, False
    for record in records:
        for text in texts_of(source, record):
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


def sampled(source: Source, records: Iterable[Record]) -> list[Any]:
    """The first records' values: enough to show the fields, and few if they are long."""
    values = []
    start = source.bytes_previewed
    for record in records:
        values.append(record.value)
        long = len(values) > 1 and source.bytes_previewed - start > limits.BLOCK_BYTES
        if long or len(values) == fields.SAMPLE_RECORDS:
            break
    return values
