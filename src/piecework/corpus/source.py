"""One open input: its bytes, decompressed and as UTF-8, and the account of what reading them met.

`preview` reads ahead without consuming, which lets a pipe be examined and then read like a file.
"""

from __future__ import annotations

import io
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NoReturn

from piecework.corpus import charsets, limits
from piecework.corpus.compression import compression_of, decompress
from piecework.corpus.model import STDIN, BadRecord, Input, Layout, Note, ReadOptions
from piecework.errors import FileAccessError, FormatError, LimitError, NotFoundError, PieceworkError


class _Metered(io.RawIOBase):
    """Counts the bytes that are read, and stops after `length` of them."""

    def __init__(self, file: BinaryIO, length: int | None) -> None:
        self._file, self._left = file, sys.maxsize if length is None else length
        self._ahead = b""
        self.count = 0

    def peek(self, size: int) -> bytes:
        self._ahead = self.read(size)
        return self._ahead

    def read(self, size: int = -1) -> bytes:
        ahead, self._ahead = self._ahead[:size], self._ahead[size:]
        wanted = min(size - len(ahead), self._left)
        data = self._file.read(wanted) if wanted else b""
        # Reading a terminal again would wait for a second Ctrl-D.
        self._left = self._left - wanted if len(data) == wanted else 0
        self.count += len(data)
        return ahead + data


class Source:
    def __init__(
        self,
        input: Input,
        options: ReadOptions,
        file: BinaryIO,
        span: tuple[int, int] | None,
        block_bytes: int,
    ) -> None:
        self.input, self.name, self.options = input, input.label, options
        self.layout = Layout("text")
        self.encoding: str | None = None
        self.notes: list[Note] = []
        self.bad: list[BadRecord] = []
        self.unit = "line"
        """What a record's number counts."""
        self.rehearsing = False
        """While set, `blocks` consumes nothing and bad records pass unremarked."""
        self.preview_bytes = 2 * limits.RECORD_BYTES
        self._told: set[Note] = set()
        self._failure: PieceworkError | None = None
        self._file, self._start = file, span[0] if span else 0
        if span:
            file.seek(self._start)
        self._meter: Any = _Metered(file, span[1] - span[0] if span else None)
        self.compression = None if span else compression_of(self._meter.peek(16))
        self._rest = self._unpacked(block_bytes)
        self._ahead: deque[bytes] = deque()

    @property
    def bytes_read(self) -> int:
        return int(self._meter.count)

    @property
    def bytes_previewed(self) -> int:
        return sum(map(len, self._ahead))

    def head(self) -> bytes:
        """The first block, decompressed but not decoded."""
        return next(self._preview(), b"")

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, with no byte-order mark. It is not validated, and a block may end anywhere."""
        blocks = self._preview() if self.rehearsing else self._consume()
        if not self._start:
            first = next(blocks, b"")
            announced, length = charsets.marked(first)
            blocks = chain([first[length:] if announced == self.encoding else first], blocks)
        if self.encoding is None:
            for block in blocks:
                if not block.isascii():
                    # The block after it is taken too, as this one may end inside its only character.
                    both = [block, next(blocks, b"")]
                    blocks = chain(both, blocks)
                    self.guessed(charsets.guess(block + both[1][:1024]))
                    break
                yield block
        yield from charsets.to_utf8(blocks, self.encoding or charsets.UTF8)

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """The decompressed bytes as a file, for the formats that are read from their end."""
        if self.input.size is not None and not self.compression:
            yield self._file
            return
        import tempfile

        with ExitStack() as stack:
            with _copying(self.name):
                # Unbuffered, or closing it would fail on a full disk too.
                copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            for block in self._consume():
                with _copying(self.name):
                    while block:
                        block = block[copy.write(block) :]
            copy.seek(0)
            yield io.BufferedReader(copy)

    def guessed(self, encoding: str) -> None:
        self.encoding = encoding
        if encoding != charsets.UTF8:
            self.note(f"read as {charsets.display(encoding)}, which is a guess; --encoding overrides it")

    def note(self, message: str, field: str | None = None) -> None:
        if (note := Note(self.name, message, field)) not in self.notes and note not in self._told:
            self.notes.append(note)

    def news(self) -> tuple[tuple[BadRecord, ...], tuple[Note, ...]]:
        """The bad records and the notes since the last call."""
        bad, notes = tuple(self.bad), tuple(self.notes)
        self.bad, self.notes = [], []
        self._told.update(notes)
        return bad, notes

    def reject(self, number: int, cause: str, remedy: str = "fix it") -> None:
        """A bad record that reading can go on after."""
        if self.rehearsing:
            return
        if not self.options.skip_bad:
            self.fail(number, f"{cause}; {remedy}, or pass --skip-bad")
        self.bad.append(self._place(number, cause))

    def reject_bytes(self, number: int, error: UnicodeDecodeError) -> None:
        self.reject(number, self.undecodable(error), "name the encoding with --encoding")

    def undecodable(self, error: UnicodeDecodeError) -> str:
        if self.encoding in (None, charsets.UTF8):
            return f"byte 0x{error.object[error.start]:02X} is not valid UTF-8"
        return f"the text is not valid {charsets.display(self.encoding or '')}"

    def fail(self, number: int, message: str) -> NoReturn:
        raise FormatError(str(self._place(number, message)))

    def refuse(self, number: int, message: str) -> NoReturn:
        raise LimitError(str(self._place(number, message)))

    def _place(self, number: int, cause: str) -> BadRecord:
        origin = (self.input.path, self._start, self.layout.newline) if self._start else None
        return BadRecord(self.name, self.unit, number, cause, origin)

    def _unpacked(self, block_bytes: int) -> Iterator[bytes]:
        if not self.compression:
            yield from iter(partial(self._meter.read, block_bytes), b"")
            return
        total = 0
        try:
            for block in decompress(self._meter, self.compression, self.name, block_bytes):
                total += len(block)
                limits.check_expansion(self.name, self.bytes_read, total, limits.EXPANSION_FREE_BYTES)
                yield block
        except PieceworkError as error:
            self._failure = error
            raise

    def _preview(self) -> Iterator[bytes]:
        yield from tuple(self._ahead)
        held = self.bytes_previewed
        for block in self._rest:
            self._ahead.append(block)
            yield block
            held += len(block)
            if held > self.preview_bytes:
                raise LimitError(f"{self.name}: {limits.too_long()}")

    def _consume(self) -> Iterator[bytes]:
        while self._ahead:
            yield self._ahead.popleft()
        if self._failure:  # A preview met it, and its caller went on.
            raise self._failure
        yield from self._rest


@contextmanager
def _copying(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileAccessError(
            f"cannot copy {name} to a temporary file: {error.strerror or error}; make room, set TMPDIR to "
            "another folder, or name an uncompressed file"
        ) from error


@contextmanager
def open_source(
    input: Input, options: ReadOptions, span: tuple[int, int] | None = None, block_bytes: int | None = None
) -> Iterator[Source]:
    if input.path == STDIN and sys.stdin is None:
        raise FileAccessError("cannot read standard input: it is closed; name a file instead")
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if input.path == STDIN else stack.enter_context(open(input.path, "rb"))
            yield Source(input, options, file, span, block_bytes or limits.BLOCK_BYTES)
    except OSError as error:
        raise unreadable(input.label, error) from error


def unreadable(name: str, error: OSError) -> NotFoundError | FileAccessError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"no file or folder named '{name}'; check the path, or use --text for a literal")
    return FileAccessError(
        f"cannot read {name}: {error.strerror or error}; check the path and its permissions"
    )
