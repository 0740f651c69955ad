"""Read a part as batches of documents, or an input as whole records. Every command reads its text here.

Line ends inside a document stay as they are: only a byte-order mark and what separates records are dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

from piecework.corpus import limits
from piecework.corpus.detection import detect
from piecework.corpus.model import STDIN, BadRecord, Batch, Document, Input, Note, Part, ReadOptions, Record
from piecework.corpus.source import Source, open_source
from piecework.errors import InputError, LimitError, Remedy

_MODULES = {
    "text": "text",
    "jsonl": "json_lines",
    "json": "json_values",
    "csv": "delimited",
    "parquet": "columnar",
    "arrow": "columnar",
    "xlsx": "workbook",
}


def read(part: Part) -> Iterator[Batch]:
    """The part's documents in order, a few megabytes at a time."""
    with opened(part) as source:
        yield from batches_of(source, part)


@contextmanager
def opened(part: Part, settle: Callable[[Source], None] = detect) -> Iterator[Source]:
    """The part's source with its layout, which `settle` finds if the part is a pipe."""
    with open_source(part.input, part.options, None if _groups_of(part) else part.span) as source:
        if part.layout:
            source.layout = part.layout
        else:
            settle(source)
        yield source


def batches_of(source: Source, part: Part) -> Iterator[Batch]:
    module, groups = _module_of(source), _groups_of(part)
    consumed = 0
    for batch in module.batches(source, groups) if groups else module.batches(source):
        # A format that seeks gives its own position, which the count of bytes read would not show.
        position = max(consumed, batch.consumed or source.bytes_read)
        position = position if part.size is None else min(position, part.size)
        yield _accounted(source, batch, position - consumed)
        consumed = position
    rest = (source.bytes_read if part.size is None else part.size) - consumed
    if rest or source.bad or source.notes:
        yield _accounted(source, Batch([], numbers=()), rest)


def records_of(source: Source, part: Part) -> Iterator[Record]:
    module, groups = _module_of(source), _groups_of(part)
    yield from module.records(source, groups) if groups else module.records(source)


def read_records(input: Input, options: ReadOptions) -> Iterator[Record | BadRecord | Note]:
    """Each record with all its fields, among the bad records and the notes for the user."""
    with open_source(input, options) as source:
        detect(source, whole_records=True)
        if source.layout.format == "text":
            raise InputError(f"{source.name} must be read as records", Remedy("drop", "raw", True))
        for record in _module_of(source).records(source):
            yield from _news(source)
            yield record
        yield from _news(source)


def blocks_of(first: Batch, rest: Iterator[Batch]) -> Iterator[str]:
    """The blocks of the long document that `first` starts. It takes just their batches from `rest`."""
    batch = first
    yield batch.documents[0]
    while batch.continues:
        batch = next(rest)
        yield batch.documents[0]


def documents_of(part: Part, batches: Iterable[Batch]) -> Iterator[tuple[str, Iterator[str]]]:
    """The name and the blocks of each document in an undivided part. A record is named as in `a.csv:2`.

    Take all of one document's blocks before the next document.
    """
    rest = iter(batches)
    for batch in rest:
        if batch.numbers is None:
            yield part.name, blocks_of(batch, rest)
        else:
            for number, text in zip(batch.numbers, batch.documents, strict=True):
                yield f"{part.name}:{number}", iter([text])


def joined(name: str, blocks: Iterable[str]) -> Document:
    """A document held whole, up to the limit."""
    held, characters = [], 0
    for block in blocks:
        held.append(block)
        characters += len(block)
        if characters > limits.DOCUMENT_CHARACTERS:
            raise LimitError(
                f"{'standard input' if name == STDIN else name} is over the limit of "
                f"{limits.DOCUMENT_CHARACTERS:,} characters for a text that is held whole",
                Remedy("divide it with", "split_on"),
            )
    return Document(name, "".join(held))


def _module_of(source: Source) -> Any:
    return import_module(f"piecework.corpus.formats.{_MODULES[source.layout.format]}")


def _groups_of(part: Part) -> tuple[int, int] | None:
    return part.span if part.layout and part.layout.format == "parquet" else None


def _accounted(source: Source, batch: Batch, consumed: int) -> Batch:
    bad, notes = source.news()
    return replace(batch, consumed=consumed, bad=bad, notes=notes)


def _news(source: Source) -> list[BadRecord | Note]:
    bad, notes = source.news()
    return [*notes, *bad]


def argument_text(argument: str) -> str:
    """A command-line argument as text. Bytes that the locale could not decode must be UTF-8."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError as error:
        raise InputError(f"the argument '{argument[:40]}' is not valid UTF-8; convert it first") from error
