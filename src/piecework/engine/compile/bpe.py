"""A byte-level BPE model to the tables of native/models/byte_bpe.hpp.

Three facts keep the tables small and the work short.

One pair a token. Until something merges across its edges, a stretch of a word merges exactly as it would
alone. So a token can only ever be made from the last pair in its own encoding, and every other pair that
would join into it can be dropped.

Whole words. A token with such a last pair encodes to itself, so a word that spells it needs no merging.

Whole characters. While a character is unfinished, one of its own merges is always available, so nothing of a
higher rank happens anywhere. If no neighbour can claim one of its bytes at a lower rank, and nothing uses it
earlier, it may as well start finished.
"""

from array import array
from collections.abc import Mapping, Sequence
from itertools import accumulate

from piecework.engine.compile.tables import NONE, number_table, numbers, pair_table, strings, word_table
from piecework.engine.parts import Assembler, Part
from piecework.spec.alphabet import ALPHABET, unspell
from piecework.spec.models import MergeBpe, RankBpe

Pairs = Mapping[tuple[int, int], int]
"""From two IDs to the rank of their merge."""


def byte_bpe(model: MergeBpe | RankBpe) -> Part:
    tokens = [b""] * (max(model.vocab.values(), default=-1) + 1)
    for token, id in model.vocab.items():
        tokens[id] = unspell(token) or b""
    byte_ids = [model.vocab.get(letter, NONE) for letter in ALPHABET]
    unknown = model.unknown if isinstance(model, MergeBpe) else None

    pairs, results = _all_pairs(model)
    last_pairs = _last_pairs(pairs, results, tokens, byte_ids)
    if not any(
        unknown in pair for pair in pairs
    ):  # or else a token might be made from other text than its own
        pairs = {pair: pairs[pair] for pair in last_pairs.values()}

    whole_words = model.whole_words if isinstance(model, MergeBpe) else True
    words = (
        id for id, data in enumerate(tokens) if id in last_pairs or len(data) == 1 or (data and whole_words)
    )
    return Part(
        "ByteBpe",
        Part("Merger", pair_table(pairs), numbers(results)),
        word_table(strings(tokens), words),
        numbers(byte_ids),
        number_table(_char_ranks(pairs, last_pairs, tokens), NONE),
        *_claims(pairs, tokens),
        NONE if unknown is None else unknown,
        isinstance(model, MergeBpe) and model.fuse_unknown,
    )


def _all_pairs(model: MergeBpe | RankBpe) -> tuple[Pairs, Sequence[int]]:
    """Every pair that may merge, and the ID that each rank makes."""
    vocab = model.vocab
    if isinstance(model, MergeBpe):
        pairs = {(vocab[left], vocab[right]): rank for rank, (left, right) in enumerate(model.merges)}
        return pairs, [vocab[left + right] for left, right in model.merges]
    pairs = {
        (vocab[token[:at]], vocab[token[at:]]): id
        for token, id in vocab.items()
        for at in range(1, len(token))
        if token[:at] in vocab and token[at:] in vocab
    }
    return pairs, range(max(vocab.values(), default=-1) + 1)


def _last_pairs(
    pairs: Pairs, results: Sequence[int], tokens: list[bytes], byte_ids: list[int]
) -> dict[int, tuple[int, int]]:
    """For each token that its own bytes merge into, the pair that finishes it."""
    offsets = numbers(accumulate((4 * len(data) for data in tokens), initial=0))
    runs = Part("Strings", offsets, numbers(map(byte_ids.__getitem__, b"".join(tokens))) + bytes(16))
    merger, built_runs = Assembler().build([Part("Merger", pair_table(pairs), numbers(results)), runs])
    found = array("I", merger.last_pairs(built_runs))
    return {id: pair for id, pair in enumerate(zip(found[::2], found[1::2], strict=True)) if pair in pairs}


def _char_ranks(
    pairs: Pairs, last_pairs: Mapping[int, tuple[int, int]], tokens: list[bytes]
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


def _claims(pairs: Pairs, tokens: list[bytes]) -> tuple[bytes, bytes]:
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
