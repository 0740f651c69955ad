"""One training, and the tokenizers that the same corpus gives at every smaller size."""

from __future__ import annotations

import warnings
from dataclasses import replace

from piecework import engine
from piecework.engine import kernel
from piecework.results import Merge
from piecework.sizes import whole
from piecework.spec.alphabet import unspell
from piecework.spec.models import MergeBpe
from piecework.tokenizer import Tokenizer
from piecework.training import textbook
from piecework.training.options import ALGORITHMS
from piecework.training.run import TrainingWarning, train
from piecework.training.sources import Progress
from piecework.training.usage import spec_of


class SizeSweep:
    """Trains on one thread, with the algorithm's defaults. `at(size)` is what `train` gives for that size.

    >>> sweep = SizeSweep("aaabdaaabac", "bpe", 259)
    >>> [sweep.at(size).count("aaab") for size in range(sweep.least, sweep.most + 1)]
    [4, 3, 2, 1]
    """

    def __init__(
        self, corpus: str, algorithm: str, size: int, *, rivals: int = 0, progress: Progress | None = None
    ) -> None:
        self.algorithm = algorithm
        self.top = _train(corpus, algorithm, size, rivals, progress)
        assert self.top.training is not None
        self.training = self.top.training
        self.merges: tuple[Merge, ...] = self.training.merges
        self.most = self.top.vocab_size
        self.least = self._least()
        self._corpus = corpus if self.retrains else ""
        self._latest = self.top

    @property
    def retrains(self) -> bool:
        """Unigram prunes, so its smaller vocabularies are not the start of its larger ones."""
        return self.algorithm == "unigram"

    def at(self, size: int, progress: Progress | None = None) -> Tokenizer:
        whole("size", size, least=self.least, most=self.most)
        for known in (self.top, self._latest):
            if known.vocab_size == size:
                return known
        made = _train(self._corpus, self.algorithm, size, 0, progress) if self.retrains else self._cut(size)
        self._latest = made
        return made

    def readable(self, token: str) -> str:
        """A token as text, with an escape for each byte that is only part of a character."""
        data = unspell(token) if self.algorithm == "bpe" else None
        return token if data is None else data.decode(errors="backslashreplace")

    def _cut(self, size: int) -> Tokenizer:
        spec = spec_of(self.top)
        model = replace(spec.model, vocab={token: id for token, id in spec.model.vocab.items() if id < size})
        if isinstance(model, MergeBpe):
            model = replace(model, merges=model.merges[: size - self.least])
        return Tokenizer(
            engine.from_spec(replace(spec, model=model), "trained", deferred=True), self.top.name
        )

    def _least(self) -> int:
        if self.algorithm == "word":
            return len(self.top.special_tokens)
        if self.algorithm == "unigram":
            fixed = len(self.top.special_tokens) + 256 * bool(ALGORITHMS["unigram"].byte_fallback)
            return fixed + sum(len(token) == 1 for token in spec_of(self.top).model.vocab)
        return self.most - len(self.merges)


def _train(corpus: str, algorithm: str, size: int, rivals: int, progress: Progress | None) -> Tokenizer:
    if kernel.why_missing():
        return textbook.train(corpus, algorithm, size, rivals, progress)
    # `training.warnings` has them. `catch_warnings` would not be safe across threads.
    warnings.filterwarnings("ignore", category=TrainingWarning, module=__name__)
    return train(
        texts=[corpus], algorithm=algorithm, vocab_size=size, rivals=rivals, threads=1, progress=progress
    )
