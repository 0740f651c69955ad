"""The key-value table at the start of a GGUF file, versions 2 and 3, in either byte order.

Nothing after the table is read, so the size of the weights does not matter. The gguf package is not used: it
needs the whole file, and takes seconds for every 50,000 tokens.
"""

import struct
from collections.abc import Callable
from typing import Any

from piecework.errors import FormatError, LimitError, UnsupportedError
from piecework.formats.json_fields import brief
from piecework.formats.kinds import DAMAGED, MAX_FILE_BYTES
from piecework.formats.source import File

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_WANTED = ("tokenizer.ggml.", "tokenizer.chat_template", "general.name", "general.architecture")
_MAX_KEYS = 1 << 16
_MAX_ITEMS = 1 << 22
_READ_BYTES = 1 << 20


def metadata_bytes(read: Callable[[int], bytes], name: str) -> bytes:
    """The start of a file, up to the end of its table. `read` is the open file's."""
    cursor = _Cursor(name, read)
    cursor.table(wanted=())
    return bytes(cursor.data[: cursor.at])


def read_metadata(file: File) -> dict[str, Any]:
    """The entries that bear on the tokenizer. Arrays are lists."""
    return _Cursor(file.name, lambda _: b"", file.data).table(_WANTED)


class _Cursor:
    def __init__(self, name: str, read: Callable[[int], bytes], data: bytes = b"") -> None:
        self.data, self.at = bytearray(data), 0
        self._name, self._read = name, read
        self._place, self._order = "the header", "<"

    def table(self, wanted: tuple[str, ...]) -> dict[str, Any]:
        self._skip(4)
        version = self._number("I")
        if version and not version & 0xFFFF:
            self._order, version = ">", int.from_bytes(self.data[4:8], "big")
        if version not in (2, 3):
            raise UnsupportedError(
                f"{self._name} is GGUF version {version}, not 2 or 3; convert the model again"
            )
        self._skip(8)  # the number of tensors
        entries = {}
        for number in range(self._count(_MAX_KEYS)):
            self._place = f"key {number}"
            (key,) = self._strings(1, keep=True)
            self._place, keep = brief(key), key.startswith(wanted)
            if key in entries:
                raise self._error("appears twice")
            if (kind := self._number("I")) == _ARRAY:
                value: Any = self._values(self._number("I"), self._count(_MAX_ITEMS), keep)
            else:
                value = next(iter(self._values(kind, 1, keep)), None)
            if keep:
                entries[key] = value
        return entries

    def _values(self, kind: int, count: int, keep: bool) -> list[Any]:
        if kind == _STRING:
            return self._strings(count, keep)
        if kind not in _NUMBERS:
            raise self._error(f"has the type {kind}, which is not a number's or a string's")
        layout = f"{self._order}{count}{_NUMBERS[kind]}"
        start = self._skip(struct.calcsize(layout))
        return list(struct.unpack_from(layout, self.data, start)) if keep else []

    def _strings(self, count: int, keep: bool) -> list[str]:
        length_at = struct.Struct(f"{self._order}Q").unpack_from
        strings = []
        for number in range(count):
            start = self._skip(length_at(self.data, self._skip(8))[0])
            if keep:
                try:
                    strings.append(self.data[start : self.at].decode())
                except UnicodeDecodeError as error:
                    raise self._error(f"is not UTF-8 in string {number}") from error
        return strings

    def _count(self, most: int) -> int:
        if (count := self._number("Q")) > most:
            raise self._error(f"claims {count:,} items, over the limit of {most:,}")
        return count

    def _number(self, code: str) -> int:
        layout = self._order + code
        return int(struct.unpack_from(layout, self.data, self._skip(struct.calcsize(layout)))[0])

    def _skip(self, size: int) -> int:
        """Step over `size` bytes, reading them if need be, and return where they start."""
        start, end = self.at, self.at + size
        if end > len(self.data):
            if end > MAX_FILE_BYTES:
                raise LimitError(
                    f"{self._name}: {self._place} at byte {start:,} claims {size:,} bytes, but the metadata "
                    f"may have {MAX_FILE_BYTES:,} in all; {DAMAGED}"
                )
            self.data += self._read(max(end - len(self.data), _READ_BYTES))
            if end > len(self.data):
                raise self._error("runs past the end of the file")
        self.at = end
        return start

    def _error(self, rule: str) -> FormatError:
        return FormatError(f"{self._name}: {self._place} {rule}, at byte {self.at:,}; {DAMAGED}")
