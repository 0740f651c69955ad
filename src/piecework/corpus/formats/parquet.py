"""Parquet: a record a row. Only the wanted column is read, a few pages at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from piecework.corpus import fields, limits
from piecework.corpus.formats import tables
from piecework.corpus.formats.shared import batched
from piecework.corpus.model import Batch, Path, Record
from piecework.corpus.source import Source
from piecework.errors import FormatError, InputError
from piecework.extras import requires_extra

_BATCH_ROWS = 1024


def divide(source: Source, size: int, part_bytes: int) -> list[tuple[tuple[int, int], int]]:
    """Settle the field, and return runs of row groups, each with its share of the file's `size`."""
    with _opened(source) as file:
        if not source.layout.whole_records:
            _settle_field(source, file)
        weights = [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]
    total = max(sum(weights), 1)
    runs, start, before, so_far = [], 0, 0, 0
    for end, weight in enumerate(weights, 1):
        so_far += weight
        reached = size if end == len(weights) else size * so_far // total
        if reached - before >= part_bytes or end == len(weights):
            runs.append(((start, end), reached - before))
            start, before = end, reached
    return runs


def batches(source: Source, span: tuple[int, int] | None = None) -> Iterator[Batch]:
    with _opened(source) as file:
        if source.layout.field is None:
            _settle_field(source, file)
        top = fields.fold((source.layout.field or ("",))[0])
        names = [name for name in file.schema_arrow.names if fields.fold(name) == top]
        groups = range(*span) if span else range(file.num_row_groups)
        before, rows = _rows_in(file, range(groups.start)), _rows_in(file, groups)
        for batch in batched(source, _records(source, file, groups, names)):
            done = batch.numbers[-1] - before if batch.numbers else 0
            yield replace(batch, consumed=max(1, (source.input.size or 0) * done // max(rows, 1)))


def records(source: Source, span: tuple[int, int] | None = None) -> Iterator[Record]:
    with _opened(source) as file:
        yield from _records(source, file, range(*span) if span else range(file.num_row_groups), None)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    with requires_extra("parquet", f"reading {source.name}"):
        import pyarrow
        import pyarrow.parquet

    source.unit = "row"
    with source.seekable() as file:
        try:
            yield pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError, OverflowError) as error:
            if isinstance(error, MemoryError):
                raise
            cause = " ".join(str(error).split())[:120].rstrip(".")
            raise FormatError(
                f"{source.name} cannot be read as Parquet ({cause}); download or write it again"
            ) from error


def _settle_field(source: Source, file: Any) -> None:
    from pyarrow import DataType, types

    leaves: fields.Columns = {}
    pending: list[tuple[Path, Any]] = [((field.name,), field.type) for field in reversed(file.schema_arrow)]
    while pending:
        path, kind = pending.pop()
        if types.is_struct(kind):
            pending += [((*path, field.name), field.type) for field in reversed(kind)]
        elif hasattr(kind, "value_type"):  # a list or a dictionary
            pending.append((path, kind.value_type))
        else:
            leaves[path] = [] if "string" in str(kind) or types.is_null(kind) else [kind]
    if source.options.field is None and len(fields.obvious(leaves)) != 1:
        names = list({path[0]: None for path, other in leaves.items() if not other})
        first = next(file.iter_batches(fields.SAMPLE_RECORDS, columns=names), None) if names else None
        leaves |= fields.columns_of(first.to_pylist() if first else [])
    path = fields.choose(source, leaves)
    if path[0] in file.schema_arrow.names:
        tables.column_index(source, file.schema_arrow.names, path[0])
    for kind in [value for value in leaves.get(path, []) if isinstance(value, DataType)]:
        raise InputError(
            f"{source.name}: '{fields.dotted(path)}' holds {kind}, not text; choose another field"
        )
    source.layout = replace(source.layout, field=path)


def _rows_in(file: Any, groups: Sequence[int]) -> int:
    return sum(file.metadata.row_group(group).num_rows for group in groups)


def _records(source: Source, file: Any, groups: range, names: list[str] | None) -> Iterator[Record]:
    number = _rows_in(file, range(groups.start))
    paths = (file.schema.column(index).path for index in range(file.metadata.num_columns))
    leaves = [index for index, path in enumerate(paths) if names is None or path.startswith(tuple(names))]
    for group in groups:
        about = file.metadata.row_group(group)
        if leaves:  # On damaged metadata `column` aborts the process, but a read of no rows raises.
            next(file.reader.iter_batches(0, [group], leaves, use_threads=False), None)
        chunks = list(map(about.column, leaves))
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        packed = sum(chunk.total_compressed_size for chunk in chunks)
        limits.check_expansion(source.name, packed, unpacked, limits.EXPANSION_FREE_BYTES)
        if unpacked > 2 * limits.RECORD_BYTES * max(about.num_rows, 1):
            source.refuse(number + 1, limits.too_long())
        step = max(1, min(_BATCH_ROWS, about.num_rows * limits.BLOCK_BYTES // max(unpacked, 1)))
        for rows in file.iter_batches(step, row_groups=[group], columns=names, use_threads=False):
            for value in rows.to_pylist():
                number += 1
                yield Record(number, value)
