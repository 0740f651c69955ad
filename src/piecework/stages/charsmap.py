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
from functools import cache, lru_cache

from piecework.errors import FormatError
from piecework.lazy import lazy

LONGEST_KEY = 64
LONGEST_REPLACEMENT = 1024
"""In bytes."""
MAX_BRANCHES = 1 << 18
"""Nodes can be shared, so a small table could otherwise spell out more than fits in memory."""

_VALUE = 1 << 31
_ENDS_KEY = 1 << 8
_BLOCK_BYTES = 256 * 4
_BYTES = [bytes([byte]) for byte in range(256)]
_WIDTHS = [1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0) for lead in range(256)]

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

    def later_chars(self) -> frozenset[str]:
        """The characters that follow another in a key."""
        return self._later_chars

    @lazy
    def _later_chars(self) -> frozenset[str]:
        return frozenset().union(*(each for each in self._nodes.values() if each is not self._root))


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
        self._bases = [index ^ unit >> 10 << (unit >> 6 & 8) for index, unit in enumerate(self._units)]
        self._replacements = replacements
        self._replacement_at = cache(self._replacement)
        self._room = MAX_BRANCHES
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        for index, unit in enumerate(self._units):
            if unit < _VALUE and unit & 0xFF:
                self._children[index ^ unit & 0xFF].append(index)
        self.root = self._bases[0]
        if self.root >= len(self._units):
            raise _damaged("unit 0 points outside the trie")

    def nodes(self) -> dict[int, Branches]:
        nodes: dict[int, Branches] = {}
        level = {self.root}
        for _ in range(LONGEST_KEY + 1):
            for node in level.difference(nodes):
                self._add_branches(nodes.setdefault(node, {}), node, b"")
            level = {following for node in level for following, _ in nodes[node].values()}
            if not level:
                return nodes
        raise _damaged(f"a key runs on for more than {LONGEST_KEY} characters")

    def _add_branches(self, branches: Branches, base: int, begun: bytes) -> None:
        units = self._units
        for index in self._children.get(base, ()):
            self._room -= 1
            if self._room < 0:
                raise _damaged(f"it has more than {MAX_BRANCHES:,} branches")
            unit, following = units[index], self._bases[index]
            if following >= len(units):
                raise _damaged(f"unit {index:,} points outside the trie")
            data, replacement = begun + _BYTES[unit & 0xFF], None
            if unit & _ENDS_KEY:
                replacement = self._replacement_at(units[following] & ~_VALUE)
            elif len(data) < _WIDTHS[data[0]]:
                self._add_branches(branches, following, data)
                continue
            try:
                branches[data.decode()] = following, replacement
            except UnicodeDecodeError:
                raise _damaged(f"the key at unit {index:,} is not UTF-8") from None

    def _replacement(self, start: int) -> str:
        end = self._replacements.find(0, start, start + LONGEST_REPLACEMENT + 1)
        if end < 0:
            raise _damaged(f"the replacement at {start:,} has no end within {LONGEST_REPLACEMENT:,} bytes")
        try:
            return self._replacements[start:end].decode()
        except UnicodeDecodeError:
            raise _damaged(f"the replacement at {start:,} is not UTF-8") from None


def _damaged(cause: str) -> FormatError:
    return FormatError(f"the charsmap is damaged: {cause}; download or export the file again")
