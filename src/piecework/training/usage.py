"""How often a tokenizer uses each of its IDs on a corpus."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from piecework.errors import InputError
from piecework.tokenizer import Tokenizer
from piecework.training.sources import Stretch, Text

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from piecework.spec import Spec


def spec_of(tokenizer: Tokenizer) -> Spec:
    if not isinstance(tokenizer, Tokenizer):
        raise InputError(f"tokenizer={tokenizer!r:.60} is not a Tokenizer; pass what piecework.load gives")
    return tokenizer._engine.spec


def id_counts(
    tokenizer: Tokenizer, text: Text, threads: int, parse_special: bool = False
) -> NDArray[np.float64]:
    """By ID, with each source's weight applied."""
    counts = np.zeros(tokenizer.vocab_size)
    stretches = iter(text)
    for stretch in stretches:
        if stretch.continues:
            blocks = blocks_of(stretch, stretches)
            parts = tokenizer.encode_blocks(blocks, parse_special=parse_special, threads=threads)
        else:
            batch = tokenizer.encode_batch(stretch.documents, parse_special=parse_special, threads=threads)
            parts = iter([batch.ids])
        for ids in parts:
            counts += np.bincount(ids, minlength=len(counts)) * float(stretch.weight)
    return counts / text.scale


def blocks_of(stretch: Stretch, later: Iterator[Stretch]) -> Iterator[str]:
    """Of the one document that `stretch` begins."""
    yield from stretch.documents
    for each in later:
        yield from each.documents
        if not each.continues:
            return
