"""JSON Lines: a record on each line that is not blank.

A kernel takes the wanted field out of a block's lines. If it gives up, they are parsed in full, which reads
them or finds the cause.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

import msgspec

from piecework.corpus import limits
from piecework.corpus.formats import Lines, batched, lines
from piecework.corpus.model import Batch, Record
from piecework.corpus.source import Source
from piecework.engine.packed import json_strings

# A byte-order mark starts a line where files were joined, and Ctrl-Z ends a file from DOS.
_MARK, _BLANK = b"\xef\xbb\xbf", b" \t\r\n\x1a"
_LINES_JUDGED = 9


def fits(source: Source, head: bytes, *, declared: bool) -> bool:
    """Whether JSON that starts with `head` has a record a line. `declared` says that its suffix claims it."""
    if head.lstrip().startswith(b"["):  # An array may be one line of any length, so only `head` is judged.
        first, _, rest = head.lstrip().partition(source.layout.newline)
        return first.rstrip().endswith(b"]") and rest.lstrip().startswith((b"[", b"{") if declared else b"[")
    found: list[bytes] = []
    for group in lines(source):
        found += filter(None, (line.removeprefix(_MARK).strip(_BLANK) for line in group.found[:1000]))
        if len(found) >= _LINES_JUDGED or (len(found) > 1 and group.offset > limits.BLOCK_BYTES):
            break
    del found[_LINES_JUDGED:]
    if found and found[0].endswith((b"{", b"[")):
        return False
    if len(found) == 1 and len(found[0]) > limits.BLOCK_BYTES and not declared:
        return False  # A minified file, which may be too long to parse just to see what it holds.
    objects = [line for line in found if line.startswith(b"{")]
    return declared or (
        2 * len(objects) >= len(found) + (len(objects) < 2) and any(o[-1:] == b"}" for o in objects)
    )


def records(source: Source) -> Iterator[Record]:
    for group in lines(source):
        yield from _parsed(source, group)


def batches(source: Source) -> Iterator[Batch]:
    for group in lines(source):
        if (packed := json_strings(group.found, source.layout.field or ())) is not None:
            yield Batch(packed, numbers=range(group.number, group.number + len(group.found)))
        else:
            yield from batched(source, _parsed(source, group))


def _parsed(source: Source, group: Lines) -> Iterator[Record]:
    decode = msgspec.json.Decoder().decode
    for number, offset, line in group.each():
        if len(line) > limits.JSON_DEPTH and limits.is_too_deep(line):
            source.refuse(number, limits.TOO_DEEP)
        try:
            value = decode(line)
        except (msgspec.MsgspecError, UnicodeDecodeError):
            # Python's parser also takes the NaN that Python writes, and says where a fault is.
            try:
                if not (text := line.rstrip(_BLANK).decode().removeprefix("\ufeff")):
                    continue
                value = json.loads(text)
            except ValueError as error:
                whole = [limits.TAKE_WHOLE] if source.layout.field and not source.options.field else []
                source.reject(number, _cause(source, number, offset, error), "fix it", *whole)
                continue
        yield Record(number, value)


def _cause(source: Source, number: int, offset: int, error: ValueError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return source.undecodable(number, error, offset)
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "a number has too many digits"
