"""What the reader is asked, and what it answers. All of it is plain data that can be pickled."""

from __future__ import annotations

import codecs
import dataclasses
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from piecework.errors import InputError, Remedy

STDIN = "-"

Format = Literal["text", "jsonl", "json", "csv", "parquet", "arrow", "xlsx"]
Path = tuple[str, ...]
"""The keys that lead to a field. It is empty where a record is itself the text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    field: str | None = None
    """The column or dotted path that holds the text, in any case, or a column's number from 1."""
    split_on: str | None = None
    """What divides plain text into documents: "lines", "blank-lines", or any other string as it is."""
    raw: bool = False
    """Take every file as plain text."""
    encoding: str | None = None
    """For files with no byte-order mark. By default, UTF-8."""
    skip_bad: bool = False
    prefer_whole: bool = False
    """Unless `field` is given, take JSON and CSV files as plain text. JSON Lines stay records."""

    def __post_init__(self) -> None:
        if self.raw and self.field is not None:
            raise InputError(
                "plain text has no fields", Remedy("drop", "raw", True), Remedy("drop", "field", self.field)
            )
        if self.field == "":
            raise InputError("the field is empty", Remedy("name a column or a key, as in", "field", "text"))
        if self.split_on == "":
            raise InputError("the separator is empty", Remedy("give one, as in", "split_on", "lines"))
        if self.encoding is not None:
            try:  # Codecs such as hex and punycode fail one of these.
                "a".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)("backslashreplace").decode(b"a")
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"'{self.encoding}' is no text encoding", Remedy("name one, as in", "encoding", "cp1252")
                ) from error


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    """As the user would write it."""
    path: str
    """Absolute, or `STDIN`."""
    size: int | None
    """Bytes on disk, or a part's share of them. None for a pipe."""
    argument: int = dataclasses.field(default=0, kw_only=True)
    """Which of the arguments gave it."""

    @property
    def label(self) -> str:
        return "standard input" if self.path == STDIN else self.name


class Skipped(NamedTuple):
    name: str
    reason: str


class Note(NamedTuple):
    """Something that the user should know about an input, such as the field that was chosen."""

    name: str
    message: str
    field: str | None = None
    """For records that were taken as plain text: the field that would read them."""


@dataclass(frozen=True, slots=True)
class Layout:
    """How one file is read."""

    format: Format
    encoding: str = "utf-8"
    newline: bytes = b"\n"
    field: Path | None = None
    delimiter: str = ","
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each delimiter, and so is no part of a cell."""
    header: tuple[str, ...] = ()
    """A table's column names. They are "1", "2" and so on if it has no header."""
    header_line: int = 0
    """The last line that is above the records."""
    whole_records: bool = False
    """Whether records are read with all their fields, so that none is chosen."""
    divisible: bool = True
    """False where a line makes sense only with its neighbours."""


@dataclass(frozen=True, slots=True)
class Part(Input):
    """A stretch of one input that can be read by itself."""

    options: ReadOptions
    layout: Layout = Layout("text")
    settle: Callable[[Any], None] | None = None
    """For a pipe: it sets the layout of the open `Source`, as `plan` could not look ahead."""
    span: tuple[int, int] | None = None
    """Start and end, in bytes or in Parquet row groups. None for the whole input."""
    notes: tuple[Note, ...] = ()
    """What `plan` has to say about the input. Only its first part has any."""
    lines_before: int = 0
    """In the input's earlier parts. Only `plan_log` counts them."""


def lines_in(path: str, start: int, end: int, newline: bytes) -> int:
    with open(path, "rb") as file:
        file.seek(start)
        return sum(file.read(min(1 << 20, end - at)).count(newline) for at in range(start, end, 1 << 20))


class BadRecord(NamedTuple):
    """`str` gives its file, line and cause. That reads the file up to the part, so describe only a few."""

    name: str
    unit: str
    number: int
    cause: str
    counted_from: tuple[str, int, bytes] | None = None
    """The path, byte offset and line end, if `number` counts from the middle of a file."""

    def __str__(self) -> str:
        number = self.number
        if self.counted_from:
            path, offset, newline = self.counted_from
            try:
                number += lines_in(path, 0, offset, newline)
            except OSError:
                return f"{self.name}, {self.unit} {self.number} after byte {offset}: {self.cause}"
        return f"{self.name}, {self.unit} {number}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Batch:
    documents: Sequence[str]
    """Whole documents, or one block of a long document. It may be empty."""
    consumed: int = 0
    """Input bytes read since the batch before. A part's batches add up to its size."""
    continues: bool = False
    """Whether the next batch has the next block. The last block has False, and is alone in its batch too."""
    numbers: Sequence[int] | None = None
    """Each document's line or row, counted from the start of the part. None for a file taken whole."""
    bad: tuple[BadRecord, ...] = ()
    notes: tuple[Note, ...] = ()
    records: Sequence[Record] = ()
    """In place of documents, where the layout has `whole_records`."""


class Document(NamedTuple):
    name: str
    text: str


class Record(NamedTuple):
    number: int
    """Its line, or its row in Parquet, Arrow and xlsx."""
    value: Any
    """Parsed JSON, or a table's row as a dict."""


def suffix_of(name: str) -> str:
    """In lower case, looking past a suffix of compression."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in (".gz", ".zst", ".zstd", ".bz2", ".xz") else suffix
