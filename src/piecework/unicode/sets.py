"""Sets of characters with quick algebra, however many members they have."""

import re
from collections.abc import Callable, Iterable

from piecework import unicode


class CharSet:
    """Bit `i` of one large number says whether code point `i` is a member."""

    __slots__ = ("_bits",)

    def __init__(self, bits: int = 0) -> None:
        self._bits = bits

    @classmethod
    def named(cls, *names: str) -> "CharSet":
        """The union of pinned sets."""
        return cls._of_ranges(span for name in names for span in unicode.ranges(name))

    @classmethod
    def of(cls, chars: Iterable[str]) -> "CharSet":
        points = list(map(ord, chars))
        digits = bytearray(b"0") * (max(points, default=0) + 1)
        for point in points:
            digits[point] = 0x31
        return cls(int(digits[::-1], 2))

    @classmethod
    def _of_ranges(cls, spans: Iterable[tuple[int, int]]) -> "CharSet":
        digits = bytearray(b"0")
        for start, stop in spans:
            digits += b"0" * (stop - len(digits))
            digits[start:stop] = b"1" * (stop - start)
        return cls(int(digits[::-1], 2))

    def __and__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits & other._bits)

    def __or__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits | other._bits)

    def __sub__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits & ~other._bits)

    def __bool__(self) -> bool:
        return bool(self._bits)

    def __contains__(self, char: str) -> bool:
        return bool(self._bits & 1 << ord(char))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CharSet) and self._bits == other._bits

    def __hash__(self) -> int:
        return hash(self._bits)

    def tester(self) -> Callable[[str], bool]:
        """Much faster than `in` for many characters."""
        data = self._bits.to_bytes(unicode.CODE_POINTS // 8, "little")
        return lambda char: bool(data[ord(char) >> 3] >> (ord(char) & 7) & 1)

    def ranges(self) -> unicode.Ranges:
        return tuple(run.span() for run in re.finditer("1+", f"{self._bits:b}"[::-1]))


EVERY = CharSet._of_ranges([(0, 0xD800), (0xE000, unicode.CODE_POINTS)])
"""All but the surrogates."""
