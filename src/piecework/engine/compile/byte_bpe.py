"""A byte-level BPE model to the tables of native/models/byte_bpe.hpp.

A character may start as its own token. While it is unfinished, one of its own merges is always available, so
nothing of a higher rank happens anywhere. If no neighbour can claim one of its bytes at a lower rank, and
nothing uses it earlier, finishing it first changes nothing.
"""

from array import array

from piecework.engine import _native
from piecework.engine.compile.merges import merges_of
from piecework.engine.compile.tables import NONE, listed_number_table, native, numbers, word_table
from piecework.engine.compile.vocab import tokens_of, unspelled
from piecework.engine.components import Component
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe, RankBpe


def byte_bpe(model: MergeBpe | RankBpe) -> Component:
    rules = model if isinstance(model, MergeBpe) else MergeBpe(model.vocab, whole_words=True)
    spelled = tokens_of(model.vocab)
    tokens = unspelled(spelled)
    byte_ids = {letter: model.vocab.get(letter, NONE) for letter in ALPHABET}
    merges = merges_of(model)
    last_pairs = merges.last_pairs(spelled, byte_ids)
    merges = merges.pruned(last_pairs, [rules.unknown])
    if rules.whole_words:
        words = native(tokens).filled()
    else:
        words = numbers(id for id in byte_ids.values() if id != NONE) + last_pairs.ids
    return Component(
        "ByteBpe",
        merges.part(),
        word_table(tokens, words),
        numbers(byte_ids.values()),
        listed_number_table(array("I", _native.char_ranks(native(tokens), merges.ranks, *last_pairs)), NONE),
        *_native.claims(native(tokens), merges.ranks),
        NONE if rules.unknown is None else rules.unknown,
        rules.fuse_unknown,
    )
