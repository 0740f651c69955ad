"""A byte-level BPE model to the tables of native/models/byte_bpe.hpp.

A character may start as its own token. While it is unfinished, one of its own merges is always available, so
nothing of a higher rank happens anywhere. If no neighbour can claim one of its bytes at a lower rank, and
nothing uses it earlier, finishing it first changes nothing.
"""

from collections.abc import Mapping

from piecework.engine.compile.merges import Pair, merges_of
from piecework.engine.compile.tables import NONE, by_id, number_table, numbers, strings, word_table
from piecework.engine.parts import Part
from piecework.spec.alphabet import ALPHABET, unspell
from piecework.spec.models import MergeBpe, RankBpe


def byte_bpe(model: MergeBpe | RankBpe) -> Part:
    rules = model if isinstance(model, MergeBpe) else MergeBpe(model.vocab, whole_words=True)
    tokens = by_id(model.vocab, unspell)
    byte_ids = [model.vocab.get(letter, NONE) for letter in ALPHABET]
    merges = merges_of(model)
    last_pairs = merges.last_pairs(map(len, tokens), map(byte_ids.__getitem__, b"".join(tokens)))
    merges = merges.pruned(last_pairs, {rules.unknown})
    words = (
        id
        for id, data in enumerate(tokens)
        if id in last_pairs or len(data) == 1 or (data and rules.whole_words)
    )
    return Part(
        "ByteBpe",
        merges.part(),
        word_table(strings(tokens), words),
        numbers(byte_ids),
        number_table(_char_ranks(merges.ranks, last_pairs, tokens), NONE),
        *_claims(merges.ranks, tokens),
        NONE if rules.unknown is None else rules.unknown,
        rules.fuse_unknown,
    )


def _char_ranks(
    pairs: Mapping[Pair, int], last_pairs: Mapping[int, Pair], tokens: list[bytes]
) -> dict[str, int]:
    """The characters whose last merge outranks those before it and precedes any that uses it."""
    first_use: dict[int, int] = {}
    for (left, right), rank in sorted(pairs.items(), key=lambda item: -item[1]):
        first_use[left] = first_use[right] = rank

    def highest_rank(id: int) -> int:
        return max(pairs[pair], *map(highest_rank, pair)) if (pair := last_pairs.get(id)) else -1

    return {
        char: pairs[pair]
        for id, pair in last_pairs.items()
        if len(tokens[id]) <= 4
        and len(char := tokens[id].decode("utf-8", "surrogateescape")) == 1
        and highest_rank(id) == pairs[pair] < first_use.get(id, NONE)
    }


def _claims(pairs: Mapping[Pair, int], tokens: list[bytes]) -> tuple[bytes, bytes]:
    """The lowest rank that takes an unfinished character's head, and its tail, by the two bytes that meet."""
    heads, tails = [NONE] * (256 * 64), [NONE] * (256 * 64)
    for (left_id, right_id), rank in pairs.items():
        left, right = tokens[left_id], tokens[right_id]
        if not (left and right) or 0x80 <= right[0] < 0xC0:
            continue
        if right[0] >= 0xC0 and len(right) < 2 + (right[0] >= 0xE0) + (right[0] >= 0xF0):
            place = left[-1] * 64 + right[0] % 64
            heads[place] = min(heads[place], rank)
        if all(0x80 <= byte < 0xC0 for byte in left):
            place = right[0] * 64 + left[-1] % 64
            tails[place] = min(tails[place], rank)
    return numbers(heads), numbers(tails)
