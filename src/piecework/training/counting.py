"""Count a corpus's words with the steps that will later encode them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from piecework.engine import _native, kernel_name
from piecework.engine.base import too_long
from piecework.engine.compile import word_steps
from piecework.engine.compile.spans import uncached
from piecework.engine.packed import characters_in, for_kernels
from piecework.engine.parts import CLASSIFIER, Assembler
from piecework.errors import InputError, LimitError
from piecework.spec import Spec
from piecework.spec.models import WordLevel
from piecework.spec.steps import Normalizer, Splitter
from piecework.stages.added import Found
from piecework.stages.pipeline import Pipeline
from piecework.training import memory
from piecework.training.sources import Text

_TALLIES = 1 << 18
"""Among all threads."""


class Words(NamedTuple):
    list: _native.training.WordList
    scale: int
    """What one occurrence of weight 1 has added to a count."""
    dropped_share: float
    """Of the text, by weight: the rare words that did not fit in memory."""


def assembler() -> Assembler:
    """The trainers have no Python twins to fall back on."""
    return Assembler() if (kernel := kernel_name()) == "python" else Assembler(kernel)


def count_words(
    text: Text,
    normalizers: tuple[Normalizer, ...],
    splitters: tuple[Splitter, ...],
    *,
    threads: int,
    room: int,
    cost: memory.Cost,
    longest: int = _native.training.LONGEST_WORD,
) -> Words:
    """The words left fit in `room` bytes at `cost`. One of over `longest` bytes counts as several."""
    counter = _Counter(Spec(WordLevel({}), normalizers=normalizers, splitters=splitters), threads, longest)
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
        what = "only whitespace" if text.bytes else "no text"
        raise InputError(
            f"the corpus holds {what}, so there is nothing to learn from; give it a word at least"
        )
    return Words(words, text.scale, dropped / (dropped + words.weighted_bytes))


class _Counter:
    def __init__(self, spec: Spec, threads: int, longest: int) -> None:
        self._threads = threads
        self.counts = _native.training.WordCounts(
            longest, min(_TALLIES >> (threads - 1).bit_length(), 1 << 16)
        )
        python_splitters, parts, cuts = word_steps(spec)
        self._python = (
            None if python_splitters is None else (Pipeline(spec), spec.splitters[:python_splitters])
        )
        steps, built_cuts, classifier = assembler().build([uncached(parts), cuts, CLASSIFIER])
        self._encoder = _native.Encoder([*steps, self.counts], built_cuts, b"", b"", classifier)

    def last_cut(self, text: str) -> int:
        """Where there is no exact cut, a space has to do."""
        return self._encoder.last_cut(text) or (max(text.rfind(" "), 0) if self._python else 0)

    def add(self, documents: Sequence[str]) -> None:
        if self._python:
            pipeline, splitters = self._python
            words = (word for text in documents for word in pipeline.words(text, False, splitters))
            documents = [word.text for word in words if not isinstance(word, Found)]
        try:
            self._encoder.encode_batch(for_kernels(documents), False, False, self._threads)
        except OverflowError:
            raise too_long() from None
        except ValueError:
            raise LimitError("normalizing grows the text over 16 times; normalize it beforehand") from None
