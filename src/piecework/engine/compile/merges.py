"""A BPE model's merges to the tables of native/models/merger.hpp.

Until something merges across its edges, a stretch of a word merges exactly as it would alone. So a token can
only ever be made from the last pair in its own encoding, and every other pair that would join into it can be
dropped. A token that has such a pair also encodes to itself, so a word that spells it needs no merging.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

from piecework.engine.compile.tables import NONE, numbers, pair_table
from piecework.engine.parts import Assembler, Part
from piecework.spec.models import MergeBpe, RankBpe, ScoreBpe
from piecework.stages.score_bpe import ranks_by_score
from piecework.stages.tokens import visible

Pair = tuple[int, int]


class Merges(NamedTuple):
    ranks: Mapping[Pair, int]
    results: Sequence[int]
    """The ID that each rank makes, or NONE where merges share a rank."""
    tied_results: Mapping[Pair, int]

    def part(self) -> Part:
        return Part("Merger", pair_table(self.ranks), numbers(self.results), pair_table(self.tied_results))

    def last_pairs(self, lengths: Iterable[int], symbols: Iterable[int]) -> dict[int, Pair]:
        """For each token that its own symbols merge into, the pair that finishes it.

        `symbols` are those of every token in order of ID, and `lengths` says how many each has.
        """
        offsets = numbers(accumulate((4 * length for length in lengths), initial=0))
        merger, runs = Assembler().build(
            [self.part(), Part("Strings", offsets, numbers(symbols) + bytes(16))]
        )
        found = array("I", merger.last_pairs(runs))
        pairs = enumerate(zip(found[::2], found[1::2], strict=True))
        return {id: pair for id, pair in pairs if pair in self.ranks}

    def pruned(self, last_pairs: Mapping[int, Pair], stand_ins: Set[int | None]) -> "Merges":
        """`stand_ins` are the unknown and fallback tokens, which come from other text than their own."""
        if any(left in stand_ins or right in stand_ins for left, right in self.ranks):
            return self
        return self._replace(ranks={pair: self.ranks[pair] for pair in last_pairs.values()})


def merges_of(model: MergeBpe | RankBpe | ScoreBpe) -> Merges:
    vocab = model.vocab
    match model:
        case MergeBpe(merges=merges):
            ranks = {(vocab[left], vocab[right]): rank for rank, (left, right) in enumerate(merges)}
            return Merges(ranks, [vocab[model.joined(left, right)] for left, right in merges], {})
        case RankBpe():
            return Merges(dict(_splits(vocab)), range(max(vocab.values(), default=-1) + 1), {})
        case ScoreBpe(scores=scores):
            made = dict(_splits(visible(vocab, model.hidden)))
            rank_of = ranks_by_score({id: scores[id] for id in made.values()})
            sharers = Counter(rank_of.values())
            results = [NONE] * (max(sharers, default=-1) + 1)
            for id, rank in rank_of.items():
                results[rank] = id if sharers[rank] == 1 else NONE
            tied = {pair: id for pair, id in made.items() if results[rank_of[id]] == NONE}
            return Merges({pair: rank_of[id] for pair, id in made.items()}, results, tied)


def _splits(vocab: Mapping[str, int]) -> Iterator[tuple[Pair, int]]:
    """Every two tokens that join into a third, with its ID."""
    get = vocab.get
    lengths = {len(token) for token in vocab if token}
    # Only where both halves have a length that occurs, so that one huge token is not quadratic.
    places = {size: [at for at in lengths if size - at in lengths] for size in lengths}
    for token, id in vocab.items():
        for at in places.get(len(token), ()):
            if (left := get(token[:at])) is not None and (right := get(token[at:])) is not None:
                yield (left, right), id
