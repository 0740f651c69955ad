"""Train on a small text in plain Python, so that the course and the lab can do without the kernels.

The tokenizer and its merges are those that `train` gives.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

from piecework import engine
from piecework.engine.packed import utf8_length
from piecework.results import Merge, Training
from piecework.spec import Spec
from piecework.spec.alphabet import spell
from piecework.spec.models import MergeBpe, Model, WordLevel
from piecework.stages.added import Found
from piecework.stages.pipeline import Pipeline
from piecework.tokenizer import Tokenizer
from piecework.training import models, oracle, steps
from piecework.training.counting import Words, nothing_to_learn
from piecework.training.options import Options, checked
from piecework.training.run import shortfall
from piecework.training.sources import Progress

MOST_STEPS = 10_000_000
"""Each merge takes a step for every letter of every distinct word."""


def train(corpus: str, algorithm: str, size: int, rivals: int, progress: Progress | None) -> Tokenizer:
    """With the algorithm's defaults. Unigram, and more than `MOST_STEPS`, take the kernels."""
    options = checked(algorithm, size, rivals=rivals, threads=1)
    if algorithm == "unigram":
        engine.require_kernels("training Unigram")
    splitters = steps.splitters_of(options)
    found = Pipeline(Spec(WordLevel({}))).words(corpus, False, splitters)
    counts = Counter(word.text for word in found if not isinstance(word, Found) and word.text)
    if not counts:
        raise nothing_to_learn(len(corpus))
    model, merges = _learn(counts, options, progress or (lambda phase, done: None))
    problems = tuple(shortfall(options, len(model.vocab)))
    account = Training(algorithm, size, merges, utf8_length(corpus), len(counts), 0.0, (), None, problems)
    runner = engine.from_spec(steps.spec_around(model, options), "trained")
    return Tokenizer(runner, f"trained {algorithm}", training=account)


class _WordList:
    """The twin of the kernels' `WordList`: the most frequent first."""

    def __init__(self, counts: Counter[str]) -> None:
        self.texts = sorted(counts, key=lambda word: (-counts[word], word))
        self.counts = array("Q", map(counts.__getitem__, self.texts)).tobytes()
        self._counts = counts

    def char_counts(self) -> dict[str, tuple[int, int]]:
        first, later = Counter[str](), Counter[str]()
        for word, count in self._counts.items():
            for place, char in enumerate(word):
                (later if place else first)[char] += count
        return {char: (first[char], later[char]) for char in sorted(first | later)}


def _learn(counts: Counter[str], options: Options, progress: Progress) -> tuple[Model, tuple[Merge, ...]]:
    listed: Any = _WordList(counts)
    words = Words(listed, 1, 0.0)
    if options.algorithm == "word":
        return models.frequent_words(words, options), ()
    start = models.characters(words, options)
    if options.algorithm == "char":
        return start, ()
    merges = tuple(_merges(start, counts, options, progress))
    return models.with_merges(start, merges, options), merges


def _merges(start: MergeBpe, counts: Counter[str], options: Options, progress: Progress) -> Iterator[Merge]:
    spelled: dict[oracle.Word, int] = {}
    for word, count in counts.items():
        text = spell(word.encode()) if options.algorithm == "bpe" else word
        spelled[text[0], *(start.prefix + letter for letter in text[1:])] = count
    letters, most = sum(map(len, spelled)), options.vocab_size - len(start.vocab)
    if letters * min(most, letters) > MOST_STEPS:
        engine.require_kernels(f"learning over {MOST_STEPS // letters:,} merges from this much text")
    for merge in oracle.learn_merges(
        spelled, list(start.vocab), options.vocab_size, prefix=start.prefix, rivals=options.rivals
    ):
        progress("merging", merge.rank / most)
        yield merge
