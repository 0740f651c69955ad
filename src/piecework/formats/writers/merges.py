"""Between the two ways to state BPE: an order of pairs, and an order of the tokens that they join into.

Until something merges across its edges, a stretch of a word merges as it would alone. So a token is only ever
made from one pair, the last in its own encoding, and the two orders agree wherever they rank that pair alike.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from piecework.spec.models import MergeBpe
from piecework.stages.merging import merge
from piecework.stages.tokens import Segment


def every_split(tokens: Iterable[str], parts: Set[str]) -> Iterator[tuple[str, str]]:
    """For each token in turn, every pair of `parts` that joins into it."""
    lengths = set(map(len, parts))
    for token in tokens:
        size = len(token)
        for at in range(1, size):
            # Lengths first, so that one huge token does not cost its length squared.
            if at in lengths and size - at in lengths and token[:at] in parts and token[at:] in parts:
                yield token[:at], token[at:]


class TokenOrder(NamedTuple):
    """A merge list, seen by token."""

    made: list[str]
    """The tokens that merges make, earliest first."""
    halved: list[str]
    """Those whose own encoding stops at two tokens. An order of tokens would join the two."""
    unreachable: list[str]
    """Those whose own encoding stops at more. Only a look-up of the whole word finds them."""


def token_order(model: MergeBpe, vocab: Mapping[str, int]) -> TokenOrder:
    """`vocab` is the part of the model's vocabulary that counts. The model has no prefix and no suffix."""
    ranks = {
        (vocab[left], vocab[right]): (rank, vocab[left + right])
        for rank, (left, right) in enumerate(model.merges)
        if left in vocab and right in vocab and left + right in vocab
    }
    made: dict[str, int] = {}
    halved: list[str] = []
    unreachable: list[str] = []
    for token in sorted(vocab, key=vocab.__getitem__):
        if len(token) < 2:
            continue
        live = {at: Segment(vocab.get(char, -1), at, at + 1) for at, char in enumerate(token)}
        merges = list(merge(live, lambda left, right: ranks.get((left, right))))
        if len(live) == 1:
            made[token] = merges[-1].rank
        else:
            (halved if len(live) == 2 else unreachable).append(token)
    return TokenOrder(sorted(made, key=made.__getitem__), halved, unreachable)
