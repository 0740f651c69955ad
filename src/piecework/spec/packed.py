"""A vocabulary and its merges as a few blocks of bytes, with no Python object for each token.

Making those objects would be most of a first load. A reader that is given a `Packer` may put these in a Spec
in place of a dict and a tuple. They read the same, and the functions here are quick on either kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from itertools import compress
from typing import Any, Protocol

from piecework.lazy import lazy
from piecework.spec.models import MergeBpe

MARK = b"\xff"
"""Goes before each token. Neither this byte nor the next occurs in UTF-8."""
RIGHT_MARK = b"\xfe"
"""Takes its place before the right half of a merge."""


class PackedTokens(ABC):
    """Distinct tokens whose IDs count from zero. The kernels do the searching."""

    marked: bytes
    count: int

    @abstractmethod
    def text(self, id: int) -> str: ...

    @abstractmethod
    def find(self, token: str) -> int | None: ...

    @abstractmethod
    def characters(self) -> Mapping[str, int]:
        """The tokens that are one character."""

    @abstractmethod
    def merges(self, marked: bytes) -> "PackedMerges":
        """Raises ValueError if one needs a token that is missing or empty."""

    @abstractmethod
    def seams(self, merges: "PackedMerges") -> list[str]:
        """Each two characters that meet in a merge."""

    @abstractmethod
    def among_halves(self, merges: "PackedMerges", ids: Iterable[int]) -> Sequence[int]:
        """Those of `ids` that some merge takes."""

    @abstractmethod
    def among_results(self, merges: "PackedMerges", ids: Iterable[int]) -> Sequence[int]:
        """Those of `ids` that some merge makes."""

    @lazy
    def texts(self) -> list[str]:
        return self.marked.decode("utf-8", "surrogateescape").split("\udcff")[1:]


class PackedVocab(Mapping[str, int]):
    def __init__(self, tokens: PackedTokens, left_out: frozenset[int] = frozenset()) -> None:
        self.tokens = tokens
        self.left_out = left_out

    def __getitem__(self, token: str) -> int:
        id = self.tokens.find(token)
        if id is None or id in self.left_out:
            raise KeyError(token)
        return id

    def __len__(self) -> int:
        return self.tokens.count - len(self.left_out)

    def __iter__(self) -> Iterator[str]:
        return self._kept(self.tokens.texts)

    def values(self) -> ValuesView[int]:
        return _Ids(self)

    def items(self) -> ItemsView[str, int]:
        return _Items(self)

    def _kept(self, by_id: Sequence[Any]) -> Iterator[Any]:
        if not self.left_out:
            return iter(by_id)
        kept = bytearray(b"\1") * len(by_id)
        for id in self.left_out:
            kept[id] = 0
        return compress(by_id, kept)


class _Ids(ValuesView[int]):
    _mapping: PackedVocab

    def __iter__(self) -> Iterator[int]:
        return self._mapping._kept(range(self._mapping.tokens.count))


class _Items(ItemsView[str, int]):
    _mapping: PackedVocab

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class PackedMerges(Sequence[tuple[str, str]]):
    """Merges whose halves, and the two joined, are all among `tokens`."""

    def __init__(self, tokens: PackedTokens, marked: bytes, ranks: bytes, results: bytes) -> None:
        self.tokens = tokens
        self.marked = marked
        self.ranks = ranks
        """Each merge's left ID, right ID and rank, end to end, in 32 bits each."""
        self.results = results
        """The ID that each makes."""

    def __len__(self) -> int:
        return len(self.results) // 4

    def __iter__(self) -> Iterator[tuple[str, str]]:
        ids, text_of = memoryview(self.ranks).cast("I"), self.tokens.texts.__getitem__
        return zip(map(text_of, ids[::3]), map(text_of, ids[1::3]), strict=True)

    def __getitem__(self, at: Any) -> Any:
        return self._pairs[at]

    @lazy
    def _pairs(self) -> tuple[tuple[str, str], ...]:
        return tuple(self)


class Packer(Protocol):
    """The loops that packing needs, which only the kernels make worth while."""

    def quotations(self, text: memoryview, syntax: bytes, marks: bytes) -> tuple[bytes, bytes, int]:
        """Takes `text` apart, up to the bracket that closes its first. Raises ValueError if none does.

        Gives what lies outside quotations, with one quote for each; the quotations, each after the next of
        `marks`; and how far it read.
        `syntax` is four bytes: the quote, the escape, and the two brackets.
        """

    def rounded_twice(self, decimals: bytes) -> Sequence[float]:
        """For each of b"-1.5,0.25": its digits over a power of ten. Raises ValueError at an exponent."""

    def tokens(self, marked: bytes) -> PackedTokens:
        """Raises ValueError if one is repeated."""


def packed_merges(model: MergeBpe) -> PackedMerges | None:
    """Its merges, if they are packed and their IDs are this model's."""
    vocab, merges = model.vocab, model.merges
    if isinstance(merges, PackedMerges) and isinstance(vocab, PackedVocab) and not model.prefix:
        return merges if merges.tokens is vocab.tokens else None
    return None


def counting(count: int, comma: bytes = b",") -> bytes:
    """The IDs of `count` packed tokens, as in b"0,1,2". Written a thousand at a time."""
    thousand = comma.join(b"#%03d" % rest for rest in range(1000))
    whole = max(count // 1000, 1)
    between = thousand.split(b"#")
    return comma.join(
        [
            *(b"%d" % id for id in range(min(count, 1000))),
            *((b"%d" % thousands).join(between) for thousands in range(1, whole)),
            *(b"%d" % id for id in range(1000 * whole, count)),
        ]
    )


def ids_of(vocab: Mapping[str, int]) -> Collection[int]:
    """Quick to search."""
    if isinstance(vocab, PackedVocab) and not vocab.left_out:
        return range(len(vocab))
    return set(vocab.values())


def id_limit(vocab: Mapping[str, int]) -> int:
    """One more than the highest ID."""
    if isinstance(vocab, PackedVocab) and vocab.tokens.count - 1 not in vocab.left_out:
        return vocab.tokens.count
    return max(vocab.values(), default=-1) + 1


def tokens_with(vocab: Mapping[str, int], ids: Collection[int]) -> set[str]:
    """The tokens that have one of these IDs."""
    if not isinstance(vocab, PackedVocab):
        return set(compress(vocab, map(set(ids).__contains__, vocab.values()))) if ids else set()
    return set(map(vocab.tokens.text, _held(vocab, ids)))


def characters_of(vocab: Mapping[str, int]) -> dict[str, int]:
    """The tokens that are one character."""
    if isinstance(vocab, PackedVocab):
        return {char: id for char, id in vocab.tokens.characters().items() if id not in vocab.left_out}
    return {token: id for token, id in vocab.items() if len(token) == 1}


def without(vocab: Mapping[str, int], ids: Collection[int]) -> Mapping[str, int]:
    if not ids:
        return vocab
    if isinstance(vocab, PackedVocab):
        return PackedVocab(vocab.tokens, vocab.left_out | _held(vocab, ids))
    kept = dict(vocab)
    for token in tokens_with(vocab, ids):
        del kept[token]
    return kept


def _held(vocab: PackedVocab, ids: Collection[int]) -> set[int]:
    return {id for id in ids if 0 <= id < vocab.tokens.count} - vocab.left_out
