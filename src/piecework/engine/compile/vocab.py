"""A vocabulary's tokens by ID, as tables. An ID that has no token gets an empty one."""

from collections.abc import Mapping
from itertools import count
from operator import eq

from piecework.engine import _native
from piecework.engine.compile.tables import by_id, native, numbers, trie_of, word_table
from piecework.engine.components import Component
from piecework.lazy import lazy
from piecework.spec.alphabet import ALPHABET
from piecework.spec.packed import MARK, PackedVocab
from piecework.stages.sharing import shared

_BYTE_OF = numbers(ALPHABET.find(chr(point)) % 0x10000 for point in range(ord(max(ALPHABET)) + 1))


class Tokens:
    def __init__(self, marked: bytes) -> None:
        self.marked = marked
        """Each token after a `MARK`."""
        offsets, data = _native.split_strings(marked, MARK[0])
        self.strings = Component("Strings", offsets, data)
        self.offsets = memoryview(offsets).cast("I")

    @lazy
    def words(self) -> Component:
        """From a token to its ID."""
        return word_table(self.strings, native(self.strings).filled())

    def replaced(self, others: Mapping[int, bytes], size: int = 0) -> bytes:
        """`marked`, with empty tokens added up to `size`, and then other tokens at some IDs."""
        known = len(self.offsets) - 1
        marked = memoryview(self.marked + MARK * (size - known))
        parts: list[bytes | memoryview] = []
        done = 0
        for id in sorted(others):
            start, end = (self.offsets[min(at, known)] + id + 1 for at in (id, id + 1))
            parts += marked[done:start], others[id]
            done = end
        return b"".join([*parts, marked[done:]])


@shared
def tokens_in(marked: bytes) -> Tokens:
    return Tokens(marked)


@shared
def tokens_of(vocab: Mapping[str, int]) -> Tokens:
    if not isinstance(vocab, PackedVocab):
        in_order = all(map(eq, vocab.values(), count()))
        return Tokens(MARK.join([b"", *(map(str.encode, vocab) if in_order else by_id(vocab))]))
    whole = tokens_in(vocab.tokens.marked)
    return Tokens(whole.replaced(dict.fromkeys(vocab.left_out, b""))) if vocab.left_out else whole


def unspelled(tokens: Tokens, *, keeps_others: bool = False) -> Component:
    """The bytes that each spells. One that is not in the byte alphabet becomes empty, or else stays."""
    return Component("Strings", *native(tokens.strings).recoded(_BYTE_OF, keeps_others))


def token_trie(vocab: Mapping[str, int], prefix: str = "") -> bytes:
    """Finds the ID of a token that starts with `prefix`, from the rest of it."""
    if isinstance(vocab, PackedVocab) and vocab.left_out:
        return _native.trie_without(_trie(tokens_in(vocab.tokens.marked), prefix), numbers(vocab.left_out))
    return _trie(tokens_of(vocab), prefix)


@shared
def _trie(tokens: Tokens, prefix: str) -> bytes:
    return trie_of(Component("Strings", *native(tokens.strings).after(prefix.encode())))
