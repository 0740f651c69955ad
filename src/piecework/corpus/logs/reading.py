"""Read a log from a part of a file, from a string, or from records that are already parsed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from piecework.corpus import fields, formats, limits, reader
from piecework.corpus.detection import detect
from piecework.corpus.logs import exports, shapes, streams
from piecework.corpus.logs.batches import Read, half_of, joined, sides_in
from piecework.corpus.logs.messages import is_assistant
from piecework.corpus.logs.model import LogBatch
from piecework.corpus.logs.values import BadCount, Malformed, Unbilled, checked_size, unpacked
from piecework.corpus.model import Batch, Input, Layout, Part, ReadOptions, Record, lines_in
from piecework.corpus.source import Source, open_source, unreadable
from piecework.errors import Advice, FormatError, Remedy

_GROUP_RECORDS = 32
"""Few, so that a record is still in the processor's cache when it is taken apart."""
_TOTALS = ("total", "totals", "grand total", "sum")
_MESSAGES = 100_000
_LISTS = ("input", "output", "prompt", "completion", "system", "content", "instructions")
_TEXTS = ("text", "prompt", "completion", "content")
_PREFIXED_CALL = re.compile(r"""^[\w\[][^{\n]*\{.*["'](model|messages|usage)["']:""", re.MULTILINE)
"""A line such as Python's `logging` writes: a time or a level, and then a call."""
_DEFAULTS = ReadOptions()
_EMPTY = Read([])
_FOR_NO_SHAPE = (
    f"write it as {shapes.ACCEPTED}",
    Remedy("name the key of a document's text with", "field"),
    Remedy("pass", "skip_bad", True),
)


@dataclass(frozen=True, slots=True)
class _BatchPart(Part):
    """A part with lines of a provider's batch. One such part has them all as `members`, and joins them."""

    members: tuple[Part, ...] = ()


def plan_log(
    inputs: Iterable[Input], options: ReadOptions = _DEFAULTS, part_bytes: int | None = reader.PART_BYTES
) -> list[Part]:
    """Parts in reading order. Only uncompressed JSON Lines, Parquet and text split by line are divided."""
    parts: list[Part] = []
    for part in reader.plan(inputs, options, part_bytes, settle=_settle):
        if part.span and part.span[0] and parts[-1].span and part.layout.format != "parquet":
            try:
                lines = lines_in(part, *parts[-1].span, part.layout.newline)
            except OSError as error:
                raise unreadable(part.name, error) from error
            part = replace(part, lines_before=parts[-1].lines_before + lines)
        parts.append(part)
    return _with_batches_together(parts) if len(parts) > 1 else parts


def _with_batches_together(parts: list[Part]) -> list[Part]:
    sides = {at: found for at, part in enumerate(parts) if (found := _batch_sides(part))}
    if len(sides) > 1 and any("output" in found for found in sides.values()):
        # Only the process that was started can read a pipe.
        order = sorted(sides, key=lambda at: parts[at].size is not None)
        members = tuple(parts[at] for at in order)
        for at in order:
            plain = {name: getattr(parts[at], name) for name in Part.__dataclass_fields__}
            parts[at], members = _BatchPart(**plain, members=members), ()
    return parts


def _batch_sides(part: Part) -> set[str]:
    """Which of a batch's "input" and "output" a part may hold. A pipe cannot be looked into."""
    if part.size is None:
        return {"input", "output"}
    if not part.layout.whole_records:
        return set()
    with open_source(part) as source:
        if part.layout.format not in ("json", "jsonl"):
            source.rehearsing = True
            row = next((record.value for record in formats.records(source)), None)
            return {"input", "output"} if isinstance(row, dict) and "custom_id" in row else set()
        return sides_in(source.blocks())


def read_log(part: Part) -> Iterator[LogBatch]:
    """The conversations in a part that `plan_log` made, in order."""
    if not isinstance(part, _BatchPart):
        yield from joined(reader.read(part, _batches, _EMPTY))
    elif not part.members:
        yield LogBatch([], part.size or 0)
    else:
        yield from joined(
            replace(batch, consumed=0) if at and member.size is not None else batch
            for at, member in enumerate(part.members)
            for batch in reader.read(member, _batches, _EMPTY)
        )


def read_text(text: str, options: ReadOptions = _DEFAULTS, *, name: str = "the log") -> Iterator[LogBatch]:
    """Read a string as if it were a file. A suffix on `name` settles its format, as a file's does."""
    return read_texts([(name, text)], options)


def read_texts(named: Iterable[tuple[str, str]], options: ReadOptions = _DEFAULTS) -> Iterator[LogBatch]:
    """Read pairs of a name and a string as the files of one log."""

    def batches(name: str, text: str) -> Iterator[Read]:
        data = text.encode("utf-8", "surrogatepass")
        part = Part(name, name, len(data), replace(options, encoding="utf-8"), settle=_settle)
        return reader.read(part, _batches, _EMPTY, data)

    return joined(batch for name, text in named for batch in batches(name, text))


def read_values(
    values: Iterable[Any], options: ReadOptions = _DEFAULTS, *, name: str = "the log"
) -> Iterator[LogBatch]:
    """Read parsed records, which are left unchanged. A string is a document, and `line` counts from 1."""

    def batches(source: Source) -> Iterator[Read]:
        source.unit = "record"
        groups = _checked(source, (Record(number, value) for number, value in enumerate(values, 1)))
        if options.field is None:
            return _conversations(source, groups)
        return _documents(source, formats.batched(source, chain.from_iterable(groups)))

    layout = Layout("json", field=tuple(options.field.split(".")) if options.field else None)
    return joined(reader.read(Part(name, name, 0, options, layout), batches, _EMPTY, b""))


def _settle(source: Source) -> None:
    detect(source, whole_records=source.options.field is None, or_text=source.options.field is None)
    if source.layout.whole_records and source.layout.format == "jsonl":
        first = next((record.value for record in formats.records(source)), None)
        stream = streams.stream_of(first)
        spans_records = shapes.is_message(first) or (stream is not None and not stream[1])
        source.layout = replace(source.layout, divisible=not spans_records)


def _batches(source: Source) -> Iterator[Read]:
    if not source.layout.whole_records:
        return _documents(source, formats.batches(source))
    records = formats.records(source)
    if source.layout.format in ("csv", "xlsx"):
        records = _table_rows(source, records)
    elif source.layout.format in ("parquet", "arrow"):
        records = (Record(number, _without_nulls(row)) for number, row in records)
    return _conversations(source, _checked(source, records))


def _documents(source: Source, batches: Iterator[Batch]) -> Iterator[Read]:
    for batch in batches:
        if batch.numbers is None:
            text = reader.joined(source.part.name, reader.blocks_of(batch, batches)).text
            if not source.options.raw and (replies := streams.replies_in(text)):
                yield from _conversations(source, [[Record(1, reply) for reply in replies]])
                continue
            if not source.options.raw and _PREFIXED_CALL.search(text, 0, 1 << 16):
                source.note(
                    "read as one document, not as requests",
                    Remedy("if it is a log, keep only the JSON of each line"),
                )
            found = [shapes.document(text, source.name)] if text else []
        else:
            found = [
                shapes.document(text, source.name, source.part.lines_before + number)
                for number, text in zip(batch.numbers, batch.documents, strict=True)
            ]
        yield Read(found, batch.consumed)


def _conversations(source: Source, groups: Iterable[list[Record]]) -> Iterator[Read]:
    for group in _gathered(source, streams.gathered(groups)):
        found, halves, unbilled = [], [], Counter[str]()
        for number, value in group:
            try:
                conversation = shapes.conversation_of(value)
            except Unbilled as reason:
                unbilled[str(reason)] += 1
                if half := half_of(value, None):
                    halves.append(half)
            except BadCount as error:
                source.reject(number, str(error), "write it in plain digits")
            except Malformed as error:
                if not source.options.skip_bad:
                    source.fail(number, Advice(str(error), *_FOR_NO_SHAPE))
                source.reject(number, str(error))
            else:
                conversation.name, conversation.line = source.name, source.part.lines_before + number
                if conversation.batch and (half := half_of(value, conversation)):
                    halves.append(half)
                else:
                    found.append(conversation)
        source.bad.sort()
        yield Read(found, unbilled=dict(unbilled), halves=halves)


def _checked(source: Source, records: Iterable[Record]) -> Iterator[list[Record]]:
    """Groups of the records whose text is sound. The last group may be empty."""
    group: list[Record] = []
    size = 0
    try:
        for record in records:
            try:
                size += checked_size(record.value)
                group.append(record)
            except Malformed as error:
                source.reject(record.number, str(error))
            if size >= limits.BLOCK_BYTES or len(group) + len(source.bad) >= _GROUP_RECORDS:
                yield group
                group, size = [], 0
    except FormatError:
        yield group  # So that an earlier fault is the one reported.
        raise
    yield group


def _gathered(source: Source, groups: Iterable[list[Record]]) -> Iterator[list[Record]]:
    """Join each run of single messages into one record, and take apart a record that holds many calls."""
    run: list[Record] = []
    for group in groups:
        whole: list[Record] = []
        for record in group:
            is_reply = shapes.is_billed_reply(record.value)
            is_message = is_reply or shapes.is_message(record.value)
            if run and not (is_message and _goes_on(run[-1].value, record.value)):
                for call in _calls_in(run):
                    whole.append(call)
                    if len(whole) >= _GROUP_RECORDS:
                        yield whole
                        whole = []
                run = []
            if is_message and (run or not is_reply):
                run.append(record)
                if len(run) > _MESSAGES:
                    problem = f"a conversation is over the limit of {_MESSAGES:,} messages; divide it"
                    source.refuse(run[0].number, problem)
            elif (held := exports.records_in(record.value)) is not None:
                whole += [Record(record.number, each) for each in held]
            else:
                whole.append(record)
        yield whole
    yield from ([call] for call in _calls_in(run))


def _goes_on(last: dict[str, Any], message: dict[str, Any]) -> bool:
    """With no ID, nothing shows that what follows a billed reply has it as history."""
    thread = _thread_of(last)
    has_id = any(each is not None for each in thread)
    return thread == _thread_of(message) and (has_id or not shapes.is_billed_reply(last))


def _calls_in(run: list[Record]) -> Iterator[Record]:
    """One transcript. But if replies have usage, each is a call of its own, after the messages before it."""
    messages = [record.value for record in run]
    if any(map(shapes.is_billed_reply, messages)):
        for at, (number, message) in enumerate(run):
            if at and is_assistant(message):
                yield Record(number, {**message, "messages": messages[:at]})
    elif run:
        yield Record(run[0].number, messages)


def _thread_of(message: dict[str, Any]) -> list[Any]:
    return [message.get(key) for key in ("conversation_id", "thread_id", "session_id", "chat_id")]


def _table_rows(source: Source, rows: Iterable[Record]) -> Iterator[Record]:
    for number, row in rows:
        label, *rest = [cell.strip() for cell in row.values() if cell.strip()] or [""]
        if label.lower().rstrip(":") in _TOTALS and rest and not any(map(str.isalpha, "".join(rest))):
            source.reject(number, "the row holds totals, not a request", "delete it")
        else:
            yield Record(number, _table_row(row))


def _table_row(row: dict[str, str]) -> dict[str, Any]:
    """An empty cell is absent, and a heading such as `usage.prompt_tokens` leads into an object."""
    record: dict[str, Any] = {}
    for heading, cell in row.items():
        # Langfuse's tables have ClickHouse's null.
        if cell and cell != "\\N" and (cell != "null" or fields.fold(heading) in _TEXTS):
            *path, key = fields.fold(heading).replace(" ", "_").split(".")
            holder = record
            for step in path:
                inner = holder.setdefault(step, {})
                holder = inner if isinstance(inner, dict) else {}
            holder[key] = _listed(cell) if key in _LISTS else cell
    return record


def _listed(cell: str) -> Any:
    """A cell that may be text, or a list of messages or blocks."""
    items = unpacked(cell)
    is_list = isinstance(items, list) and items and all(isinstance(item, dict) for item in items)
    return items if is_list and all("role" in item or "type" in item for item in items) else cell


def _without_nulls(value: Any) -> Any:
    """In a columnar file, they stand for keys that only other rows have."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
