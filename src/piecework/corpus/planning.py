"""Divide inputs into parts that can be read apart. The result depends only on the files and the options."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

from piecework.corpus import limits
from piecework.corpus.detection import NoRecordsError, detect
from piecework.corpus.model import Input, Part, ReadOptions
from piecework.corpus.source import Source, open_source

PART_BYTES = 64 << 20
_PROBE_BYTES = 1 << 18


def plan(
    inputs: Iterable[Input],
    options: ReadOptions,
    part_bytes: int | None = PART_BYTES,
    *,
    settle: Callable[[Source], None] = detect,
) -> list[Part]:
    """Parts in reading order, of about `part_bytes` where a format allows it. With None, one an input."""
    parts: list[Part] = []
    unfielded: NoRecordsError | None = None
    for input in inputs:
        if input.size is None:
            parts.append(Part(input.name, input.path, None, options))
            continue
        with open_source(input, options, block_bytes=_PROBE_BYTES) as source:
            try:
                settle(source)
            except NoRecordsError as error:
                unfielded = unfielded or error
                source.note("read as plain text, which has no fields")
            parts += _divide(source, input.size, part_bytes)
    if unfielded and all(part.layout and part.layout.format == "text" for part in parts):
        raise unfielded
    return parts


def _divide(source: Source, size: int, part_bytes: int | None) -> list[Part]:
    spans: list[tuple[tuple[int, int], int]] = []
    if source.layout.format == "parquet" and not source.compression:
        from piecework.corpus.formats import columnar

        spans = columnar.divide(source, size, part_bytes or size)
    elif part_bytes and size > part_bytes and _is_line_based(source):
        spans = [((start, end), end - start) for start, end in pairwise(_cuts(source, size, part_bytes))]
    whole = Part(source.input.name, source.input.path, size, source.options, source.layout)
    parts = [replace(whole, span=span, size=share) for span, share in spans] if len(spans) > 1 else [whole]
    return [replace(parts[0], notes=tuple(source.notes)), *parts[1:]]


def _is_line_based(source: Source) -> bool:
    format = source.layout.format
    return (
        (format == "jsonl" or (format == "text" and source.options.split_on == "lines"))
        and source.layout.divisible
        and not source.compression
        and source.layout.encoding.startswith(("utf-8", "cp125", "iso8859"))
    )


def _cuts(source: Source, size: int, part_bytes: int) -> list[int]:
    """Offsets at which lines start, from 0 to `size`."""
    cuts = [0]
    with source.seekable() as file:
        while (position := cuts[-1] + part_bytes - 1) < size:
            file.seek(position)
            give_up = position + limits.RECORD_BYTES
            while (block := file.read(1 << 16)) and source.layout.newline not in block and position < give_up:
                position += len(block)
            if source.layout.newline not in block:
                break  # The end of the file, or a line that reading will refuse.
            cuts.append(position + block.index(source.layout.newline) + 1)
    return [*(cut for cut in cuts if cut < size), size]
