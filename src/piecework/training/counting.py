"""Count a corpus's words with the steps that will later encode them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from piecework.engine import require_kernels
from piecework.engine.packed import characters_in
from piecework.errors import InputError, LimitError
from piecework.spec import Spec
from piecework.spec.models import WordLevel
from piecework.spec.steps import Normalizer, Splitter
from piecework.training import memory
from piecework.training.sources import Text

if TYPE_CHECKING:
    from piecework.engine import _native


class Words(NamedTuple):
    list: _native.training.WordList
    scale: int
    """What one occurrence of weight 1 has added to a count."""
    dropped_share: float
    """Of the text, by weight: the rare words that did not fit in memory."""


def count_words(
    text: Text,
    normalizers: tuple[Normalizer, ...],
    splitters: tuple[Splitter, ...],
    *,
    threads: int,
    room: int,
    cost: memory.Cost,
    longest: int | None = None,
) -> Words:
    """The words left fit in `room` bytes at `cost`. One of over `longest` bytes counts as several."""
    require_kernels("training")
    from piecework.training.counter import WordCounter

    spec = Spec(WordLevel({}), normalizers=normalizers, splitters=splitters)
    counter = WordCounter(spec, threads, longest)
    counts = counter.counts
    dropped, weighted, tail = 0.0, 0, ""
    for documents, weight, continues in text:
        if tail:
            documents, tail = [tail + "".join(documents[:1]), *documents[1:]], ""
        if continues and documents and (cut := counter.last_cut(documents[-1])):
            documents, tail = [*documents[:-1], documents[-1][:cut]], documents[-1][cut:]
        if (weighted := weighted + weight * characters_in(documents)) >= 2**57:
            raise LimitError("the weighted corpus is over the limit of 2^57 characters; lower the weights")
        counts.weight = weight
        counter.add(documents)
        dropped += counts.trim(*memory.COUNTING, room, room * 3 // 4)
    dropped += counts.trim(*cost, room, room)
    words = counts.take()
    if not len(words.texts):
        raise nothing_to_learn(text.bytes)
    return Words(words, text.scale, dropped / (dropped + words.weighted_bytes))


def nothing_to_learn(text_bytes: int) -> InputError:
    what = "only whitespace" if text_bytes else "no text"
    return InputError(f"the corpus holds {what}, so there is nothing to learn from; give it a word at least")
