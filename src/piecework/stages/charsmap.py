"""SentencePiece's precompiled table of rewrites, read from bytes that anyone may have written.

It is the size of a trie, the trie, and NUL-terminated replacements. The trie is a double array over the UTF-8
of the keys, in 32-bit units. From a node at `base`, the byte `b` leads to the unit at `base ^ b` if that unit
is labelled `b`. Its index XOR its offset is the next base. If it ends a key, the unit at that base holds the
position of the replacement.

Once `parse` has accepted a table, every base that a walk can reach has its whole block of 256 units, every
key is whole characters and at most `LONGEST_KEY` of them, and every replacement is terminated UTF-8. A NUL
byte ends a walk.
"""

import base64
import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from piecework.errors import FormatError

LONGEST_KEY = 64
LONGEST_REPLACEMENT = 1024
"""In bytes."""
MAX_BRANCHES = 1 << 18
"""Nodes can be shared, so a small table could otherwise spell out more than fits in memory."""

_VALUE = 1 << 31
_ENDS_KEY = 1 << 8
_BLOCK_BYTES = 256 * 4

Branches = dict[str, tuple[int, str | None]]
"""By character: the next node, and the replacement if a key ends there."""


class Charsmap:
    def __init__(self, units: bytes, replacements: bytes) -> None:
        self.units = units
        self.replacements = replacements
        walk = _Walk(units, replacements)
        self._nodes = walk.nodes()
        self._root = self._nodes[walk.root]

    def matches(self, text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
        """The end and replacement of each rule that matches a start of the slice, shortest first."""
        branches = self._root
        while start < end and (branch := branches.get(text[start])):
            node, replacement = branch
            start += 1
            if replacement is not None:
                yield start, replacement
            branches = self._nodes[node]

    def single_rules(self) -> dict[str, str]:
        """The rules whose key is one character."""
        return {char: new for char, (_, new) in self._root.items() if new is not None}

    def first_chars(self) -> set[str]:
        """The characters that start a key."""
        return set(self._root)

    def chars_that_go_on(self) -> set[str]:
        """The characters that start a longer key."""
        return {char for char, (node, _) in self._root.items() if self._nodes[node]}

    def later_chars(self) -> set[str]:
        """The characters that follow another in a key."""
        return {char for branches in self._nodes.values() if branches is not self._root for char in branches}


@lru_cache(maxsize=8)
def parse(base64_text: str) -> Charsmap:
    """The empty string is the table with no rules."""
    if not base64_text:
        return Charsmap(struct.pack("<256I", 0, *[_VALUE] * 255), b"\0")
    try:
        data = base64.b64decode(base64_text + "=" * (-len(base64_text) % 4), validate=True)
    except ValueError:
        raise _damaged("it is not base64") from None
    size = int.from_bytes(data[:4], "little")
    if not 0 < size <= len(data) - 4 or size % 4:
        raise _damaged(f"its {len(data):,} bytes cannot hold a trie of {size:,}")
    padding = struct.pack("<I", _VALUE) * (-size % _BLOCK_BYTES // 4)
    return Charsmap(data[4 : 4 + size] + padding, data[4 + size :])


class _Walk:
    """Visits each node once, checking it and regrouping its bytes into characters."""

    def __init__(self, units: bytes, replacements: bytes) -> None:
        self._units: tuple[int, ...] = struct.unpack(f"<{len(units) // 4}I", units)
        self._replacements = replacements
        self._room = MAX_BRANCHES
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        for index, unit in enumerate(self._units):
            if unit & 0xFF and not unit & _VALUE:
                self._children[index ^ unit & 0xFF].append(index)
        self.root = self._base(0)

    def nodes(self) -> dict[int, Branches]:
        nodes: dict[int, Branches] = {}
        onward: dict[int, set[int]] = {}
        level = {self.root}
        for _ in range(LONGEST_KEY + 1):
            for node in level - nodes.keys():
                nodes[node] = dict(self._branches(node, b""))
                onward[node] = {following for following, _ in nodes[node].values()}
            level = {following for node in level for following in onward[node]}
            if not level:
                return nodes
        raise _damaged(f"a key runs on for more than {LONGEST_KEY} characters")

    def _branches(self, base: int, begun: bytes) -> Iterator[tuple[str, tuple[int, str | None]]]:
        for index in self._children.get(base, ()):
            self._room -= 1
            if self._room < 0:
                raise _damaged(f"it has more than {MAX_BRANCHES:,} branches")
            unit, following = self._units[index], self._base(index)
            data = begun + bytes([unit & 0xFF])
            width = 1 + (data[0] >= 0xC0) + (data[0] >= 0xE0) + (data[0] >= 0xF0)
            if len(data) < width and not unit & _ENDS_KEY:
                yield from self._branches(following, data)
            else:
                replacement = self._replacement(following) if unit & _ENDS_KEY else None
                yield _text(data, f"the key at unit {index:,}"), (following, replacement)

    def _base(self, index: int) -> int:
        unit = self._units[index]
        base = index ^ (unit >> 10) << (8 if unit & 0x200 else 0)
        if base >= len(self._units):
            raise _damaged(f"unit {index:,} points outside the trie")
        return base

    def _replacement(self, base: int) -> str:
        start = self._units[base] & ~_VALUE
        end = self._replacements.find(0, start, start + LONGEST_REPLACEMENT + 1)
        if end < 0:
            raise _damaged(f"the replacement at {start:,} has no end within {LONGEST_REPLACEMENT:,} bytes")
        return _text(self._replacements[start:end], f"the replacement at {start:,}")


def _text(data: bytes, what: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise _damaged(f"{what} is not UTF-8") from None


def _damaged(cause: str) -> FormatError:
    return FormatError(f"the charsmap is damaged: {cause}; download or export the file again")
