"""Plain text: one document in blocks, or many between separators.

A separator belongs to neither document, and a line end in it matches LF and CRLF alike. What is blank between
two separators is no document.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from piecework.corpus import limits
from piecework.corpus.formats import lines
from piecework.corpus.model import Batch
from piecework.corpus.source import Source


def batches(source: Source) -> Iterator[Batch]:
    split_on = source.options.split_on
    if split_on is None:
        return _whole(source)
    return _lines(source) if split_on == "lines" else _separated(source, split_on)


def _whole(source: Source) -> Iterator[Batch]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    line, end, held, begun = 1, 0, "", False
    for block in chain(filter(None, source.blocks()), [b""]):
        end += len(block)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line += held.count("\n") + error.object.count(b"\n", 0, error.start)
            # Once its first blocks are out, it is too late to skip the document.
            source.reject(line, source.undecodable(line, error, end - len(error.object), fatal=begun))
            return
        if held and text:
            yield Batch([held], continues=True)
            line, begun = line + held.count("\n"), True
        held = text or held
    yield Batch([held])


def _lines(source: Source) -> Iterator[Batch]:
    for group in lines(source):
        yield _batch(source, ((number, at, _without_line_end(line)) for number, at, line in group.each()))


def _separated(source: Source, split_on: str) -> Iterator[Batch]:
    newline = source.layout.newline
    end = rb"\r?\n" if newline == b"\n" else rb"\r"
    paragraphs = split_on == "blank-lines"
    literal = split_on.encode("utf-8", "surrogateescape")
    # A pattern that starts with a plain byte is searched for much faster, so a CR before it is cut off later.
    if paragraphs:
        separator = re.compile(newline + rb"[ \t]*" + end)
    else:
        separator = re.compile(end.join(map(re.escape, literal.split(b"\n"))))
    line, offset, pending, searched = 1, 0, b"", 0
    for block in chain(filter(None, source.blocks()), [b""]):
        pending += block
        # A long document is searched again only when it has doubled, which keeps the work linear.
        if block and len(pending) < min(2 * searched, limits.RECORD_BYTES):
            continue
        pieces, start = [], 0
        for stop, after in chain(
            (match.span() for match in separator.finditer(pending)), [(len(pending), -1)]
        ):
            # What is unfinished may end in the start of a separator.
            if stop - start > limits.RECORD_BYTES + (limits.BLOCK_BYTES if after < 0 and block else 0):
                source.refuse(line, limits.too_long())
            if after < 0 and block:
                break
            piece, number, lead = pending[start:stop], line, 0
            if paragraphs:
                blank = re.match(rb"(?:[ \t]*" + end + b")*", piece)
                lead = blank.end() if blank else 0
                piece, number = _without_line_end(piece[lead:]), line + piece.count(newline, 0, lead)
            pieces.append((number, offset + start + lead, piece))
            line += pending.count(newline, start, max(after, stop))
            start = max(after, stop)
        pending, offset = pending[start:], offset + start
        searched = len(pending)
        yield _batch(source, pieces)


def _without_line_end(data: bytes) -> bytes:
    return data.removesuffix(b"\n").removesuffix(b"\r")


def _batch(source: Source, pieces: Iterable[tuple[int, int, bytes]]) -> Batch:
    documents, numbers = [], []
    for number, offset, piece in pieces:
        if piece and not piece.isspace():
            try:
                documents.append(piece.decode())
                numbers.append(number)
            except UnicodeDecodeError as error:
                line = number + piece.count(source.layout.newline, 0, error.start)
                source.reject(line, source.undecodable(line, error, offset))
    return Batch(documents, numbers=numbers)
