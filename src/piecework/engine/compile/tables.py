"""Builders for the general tables in native/base."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from operator import itemgetter
from typing import Any

from piecework import unicode
from piecework.engine import _native
from piecework.engine.components import Assembler, Component
from piecework.errors import LimitError
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram, WordLevel, WordPiece, byte_token
from piecework.spec.packed import MARK, id_limit
from piecework.stages.cuts import CutRule
from piecework.unicode.sets import CharSet

NONE = _native.NONE
_BLOCK = 64
_READ_AHEAD = 16
_SEEDS = range(1, 9)


def native(part: Component) -> Any:
    return Assembler().build(part)


def numbers(values: Iterable[int]) -> bytes:
    return array("I", values).tobytes()


def by_id(vocab: Mapping[str, int], encode: Callable[[str], bytes | None] = str.encode) -> list[bytes]:
    """Each ID's bytes; empty for an ID that has none."""
    tokens = [b""] * id_limit(vocab)
    for token, id in vocab.items():
        tokens[id] = encode(token) or b""
    return tokens


def fallback(
    model: MergeBpe | ScoreBpe | Unigram | WordPiece | WordLevel, to_bytes: bool = False
) -> Component:
    byte_ids = (model.vocab.get(byte_token(byte), NONE) for byte in range(256 if to_bytes else 0))
    fuses = not isinstance(model, MergeBpe) or model.fuse_unknown
    return Component("Fallback", NONE if model.unknown is None else model.unknown, fuses, numbers(byte_ids))


def strings(items: Sequence[bytes]) -> Component:
    offsets = numbers(accumulate(map(len, items), initial=0))
    return Component("Strings", offsets, b"".join(items) + bytes(_READ_AHEAD))


def marked_strings(marked: bytes) -> Component:
    """The same from one text, in which each follows a `MARK`."""
    return Component("Strings", *_native.split_strings(marked, MARK[0]))


def byte_table(values: bytes | bytearray) -> Component:
    return Component("CharTable8", *_native.build_char_table(bytes(values), 1))


def class_table(classes: Iterable[tuple[unicode.Ranges, int]]) -> Component:
    """A byte for each character: that of the last ranges which hold it, or zero."""
    return byte_table(unicode.numbered(classes))


def cuts(rules: Sequence[CutRule]) -> Component | None:
    """The kernels take four rules at most."""
    if not rules:
        return None
    used = [*rules, *[CutRule(CharSet(), CharSet())] * 4][:4]
    sets = [*(rule.before_chars for rule in used), *(rule.after for rule in used)]
    return Component(
        "Cuts", Component("CharTable8", *_native.build_flag_table([each.bitmap() for each in sets]))
    )


def by_char(known: Mapping[str, int], default: int) -> "array[int]":
    """The numbers by code point, up to the last known one."""
    values = array("I", [default]) * (ord(max(known, default="\0")) + 1)
    for char, value in known.items():
        values[ord(char)] = value
    return values


def number_table(known: Mapping[str, int], default: int) -> Component:
    """A 32-bit number for each character."""
    return listed_number_table(by_char(known, default), default)


def listed_number_table(values: "array[int]", default: int) -> Component:
    """`values` are by code point, and later characters get `default`."""
    padding = min(-len(values) % _BLOCK + _BLOCK, unicode.CODE_POINTS - len(values))
    padded = b"".join([values, numbers([default]) * padding])
    return Component("CharTable32", *_native.build_char_table(padded, 4))


def lead_bytes(ranges: unicode.Ranges) -> bytes:
    """The bytes that these characters can start with."""

    def lead(point: int) -> int:
        return chr(point).encode("utf-8", "surrogatepass")[0]

    found = {byte for start, stop in ranges for byte in range(lead(start), lead(stop - 1) + 1)}
    return bytes(sorted(found.difference(range(0x80, 0xC0))))


def pair_table(pairs: Mapping[tuple[int, int], int]) -> Component:
    return triple_table(triples(map(itemgetter(0), pairs), map(itemgetter(1), pairs), pairs.values()))


def triples(*columns: Iterable[int]) -> bytes:
    """The first of each of three columns, then the second of each, and so on."""
    firsts, seconds, thirds = (array("I", column) for column in columns)
    flat = firsts * 3
    flat[::3], flat[1::3], flat[2::3] = firsts, seconds, thirds
    return flat.tobytes()


def triple_table(triples: bytes) -> Component:
    """From the first two of every three numbers to the third."""
    try:
        return Component("PairTable", *_native.build_pair_table(triples))
    except ValueError as error:
        raise _unhashable("merges") from error


def word_table(words: Component, places: bytes) -> Component:
    """Finds the place of those of the strings `words` that are at `places`."""
    built = native(words)
    for seed in _SEEDS:
        with suppress(ValueError):
            return Component("WordTable", *_native.build_word_table(built, places, seed), words, seed)
    raise _unhashable("tokens")


def trie(keys: Sequence[bytes]) -> bytes:
    """Finds a key's place in `keys`. Empty keys are left out."""
    return trie_of(strings(keys))


def trie_of(keys: Component) -> bytes:
    """The same for keys that are `strings`."""
    built = native(keys)
    try:
        return _native.build_trie(built, built.filled())
    except OverflowError as error:
        raise LimitError(
            "the tokens have more distinct prefixes than the limit of 8 million; use a smaller vocabulary"
        ) from error


def _unhashable(what: str) -> LimitError:
    return LimitError(
        f"the {what} collide in every hash table, as no trained ones do; set PIECEWORK_KERNEL=python"
    )
