"""Read files, folders and standard input as documents. Every command that takes text reads it here.

A file is one document: UTF-8, or the UTF-16 or UTF-32 that its byte-order mark announces. The mark is
dropped and nothing else changes, so CRLF stays CRLF. What a folder holds besides text is yielded as
`Skipped`; an input that was asked for by name is read or refused.
"""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from piecework.errors import FileAccessError, FormatError, InputError, NotFoundError

STDIN = "-"

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32LE",
    codecs.BOM_UTF32_BE: "UTF-32BE",
    codecs.BOM_UTF16_LE: "UTF-16LE",
    codecs.BOM_UTF16_BE: "UTF-16BE",
    codecs.BOM_UTF8: "UTF-8",
}
_HEAD_BYTES = 8192
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_VERSION_CONTROL = {".git", ".hg", ".svn"}


class Document(NamedTuple):
    name: str
    text: str


class Skipped(NamedTuple):
    name: str
    reason: str


class _BinaryError(FormatError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is binary, or UTF-16 without a byte-order mark; leave it out or save it as UTF-8"
        )


def read_documents(paths: Iterable[str]) -> Iterator[Document | Skipped]:
    """One item a file, read when it is asked for. Folders are walked in order of name; `-` is stdin."""
    for path in paths:
        if path == STDIN:
            yield _read_stdin()
        elif os.path.isdir(path):
            yield from _read_folder(path)
        else:
            yield _read_file(path, named=True)


def argument_text(argument: str) -> str:
    """A command-line argument as text. Bytes that the locale could not decode must be UTF-8."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError as error:
        raise InputError(f"the argument '{argument[:40]}' is not valid UTF-8; convert it first") from error


def _read_stdin() -> Document:
    if sys.stdin is None:
        raise FileAccessError("cannot read standard input: it is closed; name a file instead")
    try:
        return Document(STDIN, _read_text(sys.stdin.buffer, "standard input", named=True))
    except OSError as error:
        raise _unreadable("standard input", error) from error


def _read_file(path: str, *, named: bool) -> Document:
    try:
        with open(path, "rb") as file:
            return Document(path, _read_text(file, path, named=named))
    except OSError as error:
        raise _unreadable(path, error) from error


def _read_folder(folder: str) -> Iterator[Document | Skipped]:
    pending = _entries(folder)
    if not pending:
        yield Skipped(folder, "empty folder")
    while pending:
        entry = pending.pop()
        if entry.name in _VERSION_CONTROL:
            yield Skipped(entry.path, "version control")
        elif entry.is_dir(follow_symlinks=False):
            pending += _entries(entry.path)
        elif os.path.isdir(entry.path):
            yield Skipped(entry.path, "link to a folder")
        elif not os.path.isfile(entry.path):
            yield Skipped(entry.path, "broken link" if entry.is_symlink() else "not a regular file")
        else:
            try:
                yield _read_file(entry.path, named=False)
            except _BinaryError:
                yield Skipped(entry.path, "binary")


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Last name first, to be popped from a stack."""
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True)
    except OSError as error:
        raise _unreadable(folder, error) from error


def _read_text(file: BinaryIO, name: str, *, named: bool) -> str:
    # The head is judged alone, so that a model's weights in a folder are not read to the end.
    head = file.read(_HEAD_BYTES)
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    # A stray NUL does not disqualify what the user named; the steady NULs of unmarked UTF-16 do.
    if not mark and head.count(0) > (max(3, len(head) // 100) if named else 0):
        raise _BinaryError(name)
    data = head[len(mark) :]
    if len(head) == _HEAD_BYTES:  # Reading a terminal again would wait for a second Ctrl-D.
        data += file.read()
    encoding = _MARKS.get(mark, "UTF-8")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if not mark and _CONTROL.search(head):
            raise _BinaryError(name) from error
        line = data[: error.start].decode(encoding).count("\n") + 1
        raise FormatError(
            f"{name}, line {line}: byte 0x{data[error.start]:02X} is not valid {encoding}; "
            "save the text as UTF-8, for example with iconv"
        ) from error


def _unreadable(name: str, error: OSError) -> NotFoundError | FileAccessError:
    if isinstance(error, FileNotFoundError):
        return NotFoundError(f"no file or folder named '{name}'; check the path, or use --text for a literal")
    return FileAccessError(
        f"cannot read {name}: {error.strerror or error}; check the path and its permissions"
    )
