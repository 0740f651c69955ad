"""Builders for the general tables in native/base."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, chain

from piecework import unicode
from piecework.engine import _native
from piecework.engine.parts import Assembler, Part
from piecework.errors import LimitError
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram, WordLevel, WordPiece, byte_token
from piecework.stages.cuts import CutRule
from piecework.unicode.sets import CharSet

NONE = _native.NONE
_BLOCK = 64
_READ_AHEAD = 16
_SEEDS = range(1, 9)


def numbers(values: Iterable[int]) -> bytes:
    return array("I", values).tobytes()


def by_id(vocab: Mapping[str, int], encode: Callable[[str], bytes | None] = str.encode) -> list[bytes]:
    """Each ID's bytes; empty for an ID that has none."""
    tokens = [b""] * (max(vocab.values(), default=-1) + 1)
    for token, id in vocab.items():
        tokens[id] = encode(token) or b""
    return tokens


def fallback(model: MergeBpe | ScoreBpe | Unigram | WordPiece | WordLevel, to_bytes: bool = False) -> Part:
    byte_ids = (model.vocab.get(byte_token(byte), NONE) for byte in range(256 if to_bytes else 0))
    fuses = not isinstance(model, MergeBpe) or model.fuse_unknown
    return Part("Fallback", NONE if model.unknown is None else model.unknown, fuses, numbers(byte_ids))


def strings(items: Sequence[bytes]) -> Part:
    offsets = numbers(accumulate(map(len, items), initial=0))
    return Part("Strings", offsets, b"".join(items) + bytes(_READ_AHEAD))


def byte_table(values: bytes | bytearray) -> Part:
    return _in_blocks("CharTable8", bytes(values), 1)


def class_table(classes: Iterable[tuple[unicode.Ranges, int]]) -> Part:
    """A byte for each character: that of the last ranges which hold it, or zero."""
    return byte_table(unicode.numbered(classes))


def cuts(rules: Sequence[CutRule]) -> Part | None:
    """The kernels take four rules at most."""
    used = list(enumerate(rules[:4]))
    flags = {1 << place: rule.before_chars for place, rule in used}
    flags |= {16 << place: rule.after for place, rule in used}
    return Part("Cuts", flag_table(flags)) if rules else None


def flag_table(flags: Mapping[int, CharSet]) -> Part:
    """A byte for each character: the flags of all the sets that hold it."""
    values = bytearray(unicode.CODE_POINTS)
    for flag, members in flags.items():
        with_flag = bytes(value | flag for value in range(256))
        for start, stop in members.ranges():
            values[start:stop] = values[start:stop].translate(with_flag)
    return byte_table(values)


def number_table(known: Mapping[str, int], default: int) -> Part:
    """A 32-bit number for each character."""
    values = array("I", [default]) * unicode.CODE_POINTS
    for char, value in known.items():
        values[ord(char)] = value
    return _in_blocks("CharTable32", values.tobytes(), 4)


def _in_blocks(kind: str, values: bytes, width: int) -> Part:
    size = _BLOCK * width
    blocks: dict[bytes, int] = {}

    @cache  # most of Unicode is stretches of one value
    def index_of(stretch: bytes) -> bytes:
        found = (
            blocks.setdefault(stretch[at : at + size], len(blocks)) for at in range(0, len(stretch), size)
        )
        return array("H", found).tobytes()

    index = b"".join(index_of(values[at : at + 64 * size]) for at in range(0, len(values), 64 * size))
    return Part(kind, index, b"".join(blocks))


def lead_bytes(ranges: unicode.Ranges) -> bytes:
    """The bytes that these characters can start with."""

    def lead(point: int) -> int:
        return chr(point).encode("utf-8", "surrogatepass")[0]

    found = {byte for start, stop in ranges for byte in range(lead(start), lead(stop - 1) + 1)}
    return bytes(sorted(found.difference(range(0x80, 0xC0))))


def pair_table(pairs: Mapping[tuple[int, int], int]) -> Part:
    return triple_table(flattened(pairs))


def flattened(pairs: Mapping[tuple[int, int], int]) -> Sequence[int]:
    triples = array("I", bytes(12 * len(pairs)))
    halves = array("I", chain.from_iterable(pairs))
    triples[::3], triples[1::3], triples[2::3] = halves[::2], halves[1::2], array("I", pairs.values())
    return triples


def triple_table(triples: Sequence[int]) -> Part:
    """From the first two of every three numbers to the third."""
    try:
        return Part("PairTable", *_native.build_pair_table(numbers(triples)))
    except ValueError as error:
        raise _unhashable("merges") from error


def word_table(words: Part, places: Iterable[int]) -> Part:
    """Finds the place of those of the strings `words` that are at `places`."""
    built, listed = Assembler().build(words), numbers(places)
    for seed in _SEEDS:
        with suppress(ValueError):
            return Part("WordTable", *_native.build_word_table(built, listed, seed), words, seed)
    raise _unhashable("tokens")


def trie(keys: Sequence[bytes]) -> bytes:
    """Finds a key's place in `keys`. Empty keys are left out."""
    try:
        places = numbers(place for place, key in enumerate(keys) if key)
        return _native.build_trie(Assembler().build(strings(keys)), places)
    except OverflowError as error:
        raise LimitError(
            "the tokens have more distinct prefixes than the limit of 8 million; use a smaller vocabulary"
        ) from error


def _unhashable(what: str) -> LimitError:
    return LimitError(
        f"the {what} collide in every hash table, as no trained ones do; set PIECEWORK_KERNEL=python"
    )
