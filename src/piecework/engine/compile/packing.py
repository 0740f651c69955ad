"""The kernels as the `Packer` that readers can be given."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from operator import add

from piecework.engine import _native
from piecework.engine.compile.tables import NONE, native, numbers
from piecework.engine.compile.vocab import tokens_in
from piecework.errors import LimitError
from piecework.lazy import lazy
from piecework.spec.packed import MARK, RIGHT_MARK, PackedMerges, PackedTokens


class NativePacker:
    def quotations(self, text: memoryview, syntax: bytes, marks: bytes) -> tuple[bytes, bytes, int]:
        return _native.find_quotations(text, syntax, marks)

    def rounded_twice(self, decimals: bytes) -> Sequence[float]:
        return array("d", _native.rounded_twice(decimals)).tolist()

    def tokens(self, marked: bytes) -> PackedTokens:
        return _NativeTokens(marked)


class _NativeTokens(PackedTokens):
    def __init__(self, marked: bytes) -> None:
        tokens = tokens_in(marked)
        self.marked, self.count = marked, len(tokens.offsets) - 1
        self._offsets = tokens.offsets
        self._strings: _native.Strings = native(tokens.strings)
        self._empties = self.count - len(self._strings.filled()) // 4
        if self._empties > 1:
            raise ValueError("a repeated token")
        try:
            self._words: _native.WordTable = native(tokens.words)
        except LimitError as error:
            raise ValueError("a repeated token") from error

    def text(self, id: int) -> str:
        return self.marked[self._offsets[id] + id + 1 : self._offsets[id + 1] + id + 1].decode()

    def find(self, token: str) -> int | None:
        if not token:  # which no table holds
            return (self.marked + MARK).partition(MARK + MARK)[0].count(MARK) if self._empties else None
        id = self._words.find(token.encode("utf-8", "surrogatepass"))
        return None if id == NONE else id

    def characters(self) -> Mapping[str, int]:
        return self._characters

    def merges(self, marked: bytes) -> PackedMerges:
        halves = _native.Strings(*_native.split_strings(marked, RIGHT_MARK[0]))
        return PackedMerges(self, marked, *self._words.find_merges(halves))

    def seams(self, merges: PackedMerges) -> list[str]:
        chars = _native.seams(self._strings, merges.ranks).decode("utf-32-le")
        return list(map(add, chars[::2], chars[1::2]))

    def among_halves(self, merges: PackedMerges, ids: Iterable[int]) -> Sequence[int]:
        return array("I", _native.ids_among(merges.ranks, 3, 2, numbers(ids)))

    def among_results(self, merges: PackedMerges, ids: Iterable[int]) -> Sequence[int]:
        return array("I", _native.ids_among(merges.results, 1, 1, numbers(ids)))

    @lazy
    def _characters(self) -> Mapping[str, int]:
        return {self.text(id): id for id in memoryview(self._strings.characters()).cast("I")}
