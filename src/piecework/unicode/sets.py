"""Sets of characters with quick algebra, however many members they have."""

from collections.abc import Callable, Collection, Iterable

from piecework import unicode

_IS_NOT_ZERO = b"\0" + b"\1" * 255
_BITS_OF = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]


class CharSet:
    """Bit `i` of one large number says whether code point `i` is a member."""

    __slots__ = ("_bitmap", "_bits")

    def __init__(self, bits: int = 0) -> None:
        self._bits = bits
        self._bitmap = b""

    @classmethod
    def named(cls, *names: str) -> "CharSet":
        """The union of pinned sets."""
        return cls.of_ranges(span for name in names for span in unicode.ranges(name))

    @classmethod
    def of(cls, chars: Iterable[str]) -> "CharSet":
        return cls(_with_bits(set(map(ord, chars))))

    @classmethod
    def of_ranges(cls, spans: Iterable[tuple[int, int]]) -> "CharSet":
        starts: list[int] = []
        stops: list[int] = []
        for start, stop in sorted(spans):
            if stops and start <= stops[-1]:
                stops[-1] = max(stops[-1], stop)
            elif start < stop:
                starts.append(start)
                stops.append(stop)
        return cls(_with_bits(stops) - _with_bits(starts))

    def __and__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits & other._bits)

    def __or__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits | other._bits)

    def __sub__(self, other: "CharSet") -> "CharSet":
        return CharSet(self._bits ^ (self._bits & other._bits))

    def __bool__(self) -> bool:
        return bool(self._bits)

    def __contains__(self, char: str) -> bool:
        return bool(self._bits & 1 << ord(char))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CharSet) and self._bits == other._bits

    def __hash__(self) -> int:
        return hash(self._bits)

    def bitmap(self) -> bytes:
        """A bit for every code point, lowest first."""
        self._bitmap = self._bitmap or self._bits.to_bytes(unicode.CODE_POINTS // 8, "little")
        return self._bitmap

    def tester(self) -> Callable[[str], bool]:
        """Much faster than `in` for many characters."""
        data = self.bitmap()
        return lambda char: bool(data[ord(char) >> 3] >> (ord(char) & 7) & 1)

    def ranges(self) -> unicode.Ranges:
        changes = self._bits ^ self._bits << 1
        data = changes.to_bytes(changes.bit_length() // 8 + 1, "little")
        find, at = data.translate(_IS_NOT_ZERO).find, -1
        edges = []
        while (at := find(1, at + 1)) >= 0:
            edges += [8 * at + bit for bit in _BITS_OF[data[at]]]
        return tuple(zip(edges[::2], edges[1::2], strict=True))


def _with_bits(places: Collection[int]) -> int:
    data = bytearray(max(places, default=0) // 8 + 1)
    for place in places:
        data[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(data, "little")


EVERY = CharSet.of_ranges([(0, 0xD800), (0xE000, unicode.CODE_POINTS)])
"""All but the surrogates."""
