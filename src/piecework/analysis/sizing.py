"""How large should a vocabulary be?

`measure_sizes` finds how many tokens held-out text takes at every size, from one run of training.
`size_costs` is arithmetic only: what those lengths cost in a model of a given shape.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Unpack

from piecework import engine
from piecework.corpus import Corpus, tell
from piecework.engine.packed import bytes_in
from piecework.errors import Advice, InputError, Remedy
from piecework.files import StrPath
from piecework.results import Merge
from piecework.sizes import whole
from piecework.spec import MAX_ID
from piecework.spec.models import Model
from piecework.tokenizer import Tokenizer
from piecework.training import memory, models, steps
from piecework.training.counting import Words, count_words
from piecework.training.options import MAX_MEMORY, Options, checked
from piecework.training.run import dropped_words
from piecework.training.sources import Progress, Reading, Text

_BYTES = 256
_SIZES_PER_DOUBLING = 8
_HELD_OUT = 0.1
_UNKNOWN = "<UNK>"

NEAR = 0.01
"""A total within this share of the least is about as cheap."""

FORMULAS = {
    "tokens": "n = context / bytes per token",
    "attention": "2 * layers * width * n^2",
    "vocabulary": "n * (width + 2 * width * size + 3 * size)",
    "dense": "n * 24 * layers * width^2",
    "total": "attention + vocabulary + dense",
    "parameters": "2 * width * size",
}


@dataclass(frozen=True, slots=True)
class Length:
    kind: str
    """One of "bytes", "bpe", "characters" and "words"."""
    size: int
    tokens: int
    unknown: int = 0
    """How many of the tokens stand for text that the vocabulary lacks."""


@dataclass(frozen=True, slots=True)
class Lengths:
    sizes: tuple[Length, ...]
    """Byte-level BPE, from no merges up."""
    references: tuple[Length, ...]
    """Characters, then whole words."""
    text_bytes: int
    measured_bytes: int
    held_out: bool
    """False if the corpus was so small that the training text had to be measured."""
    exhausted: bool
    """The corpus ran out of pairs to merge before the largest size."""
    notes: tuple[str, ...]


def measure_sizes(
    *,
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    texts: Iterable[str] | None = None,
    max_size: int = 131_072,
    split: str | None = None,
    normalize: str | Iterable[str] | None = None,
    digits: str | None = None,
    min_frequency: int = 1,
    longest_token: int | None = None,
    threads: int | None = None,
    max_memory: int | str = MAX_MEMORY,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
    **reading: Unpack[Reading],
) -> Lengths:
    """Read the corpus once, and train byte-level BPE up to `max_size`. The other options are `train`'s."""
    options = checked(
        "bpe",
        whole("max_size", max_size, least=_BYTES, most=MAX_ID),
        split=split,
        normalize=normalize,
        digits=digits,
        min_frequency=min_frequency,
        longest_token=longest_token,
        threads=threads,
    )
    room = memory.room_for_words(max_memory, options.vocab_size)
    text = Text(files, texts, held_out=_HELD_OUT, progress=progress, **reading)
    cuts = steps.normalizers_of(options), steps.splitters_of(options)
    words = count_words(text, *cuts, threads=options.threads, room=room, cost=memory.MERGING)
    tell(text.notes, note)
    measured = text.held_out or text.opening
    references = tuple(_references(words, options, measured))
    model, merges = models.merged_model(words, options, text.progress)
    text.progress("measuring", None)
    tokens = _tokens_by_size(model, merges, _uses(model, options, measured))
    if not tokens[0]:
        raise InputError("the text to measure on gives no tokens; use more text, or another seed")

    largest = len(model.vocab)
    dropped = dropped_words(words.dropped_share, max_memory)
    notes: list[str] = [Advice(f"The {each.problem}", *each.remedies) for each in dropped]
    if not text.held_out:
        notes.append(
            "The corpus is too small to hold any text out, so lengths are measured on the training text. "
            "That flatters large vocabularies; give it 20 kB or more."
        )
    if exhausted := largest < options.vocab_size:
        notes.append(
            f"The corpus has pairs for only {largest:,} tokens; more text would favour larger sizes."
        )
    return Lengths(
        tuple(
            Length("bpe" if size > _BYTES else "bytes", size, tokens[size - _BYTES])
            for size in _sizes(largest)
        ),
        references,
        text.bytes,
        bytes_in(measured),
        bool(text.held_out),
        exhausted,
        tuple(notes),
    )


def _sizes(largest: int) -> Iterator[int]:
    step = 0
    while (size := round(_BYTES * 2 ** (step / _SIZES_PER_DOUBLING))) < largest:
        yield size
        step += 1
    yield largest


def _uses(model: Model, options: Options, texts: Sequence[str]) -> list[int]:
    """How often each ID occurs."""
    import numpy

    runner = engine.from_spec(steps.spec_around(model, options), "trained", deferred=True)
    ids = Tokenizer(runner, "trained").encode_batch(texts, threads=options.threads).ids
    uses: list[int] = numpy.bincount(ids, minlength=len(model.vocab)).tolist()
    return uses


def _tokens_by_size(model: Model, merges: Sequence[Merge], uses: list[int]) -> list[int]:
    """The length after 0, 1, 2... merges.

    Merges apply in order, so without the last one, each use of its token is its two halves instead.
    """
    tokens = [sum(uses)]
    for merge in reversed(merges):
        tokens.append(tokens[-1] + uses[merge.id])
        for half in (merge.left, merge.right):
            uses[model.vocab[half]] += uses[merge.id]
    return tokens[::-1]


def _references(words: Words, options: Options, texts: Sequence[str]) -> Iterator[Length]:
    """Both see the words that BPE sees, spaces included, so all three stand for the same text."""
    plain = replace(options, algorithm="char", unknown=_UNKNOWN, special_tokens=(_UNKNOWN,))
    for kind, model in (
        ("characters", models.characters(words, replace(plain, vocab_size=MAX_ID))),
        ("words", models.frequent_words(words, plain)),
    ):
        uses = _uses(model, plain, texts)
        yield Length(kind, len(model.vocab), sum(uses), uses[model.vocab[_UNKNOWN]])


@dataclass(frozen=True, slots=True)
class ModelShape:
    """A decoder-only transformer. The default width and layers are those of the smallest GPT-2."""

    width: int = 768
    layers: int = 12
    context: int = 8192
    """In bytes of text, so that every vocabulary does the same job, in more or fewer tokens."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, whole(field.name, getattr(self, field.name)))


@dataclass(frozen=True, slots=True)
class Cost:
    """The floating-point operations of one forward pass over one context of text."""

    kind: str
    size: int
    bytes_per_token: float
    unknown_share: float
    tokens: float
    """In one context."""
    attention: float
    vocabulary: float
    """Embedding, unembedding and softmax."""
    dense: float
    """Each layer's projections and feed-forward block."""
    total: float
    parameters: int
    """Of the embedding and the unembedding, if they share none."""


@dataclass(frozen=True, slots=True)
class Sizing:
    shape: ModelShape
    best: Cost
    """The one of `costs` with the least total."""
    near_best: tuple[int, int]
    """The smallest and the largest size whose total is within 1% of that."""
    best_without_dense: Cost
    """The least of attention and vocabulary alone."""
    costs: tuple[Cost, ...]
    references: tuple[Cost, ...]
    text_bytes: int
    measured_bytes: int
    notes: tuple[str, ...]
    formulas: dict[str, str]


def size_costs(lengths: Lengths, shape: ModelShape | None = None) -> Sizing:
    """Estimate the compute at each measured size. It says nothing about a model's quality."""
    shape = shape or ModelShape()
    costs = tuple(_cost(length, lengths.measured_bytes, shape) for length in lengths.sizes)
    best = min(costs, key=lambda cost: cost.total)
    near = [cost.size for cost in costs if cost.total <= best.total * (1 + NEAR)]
    notes = ["This estimates compute, never model quality.", *lengths.notes]
    if near[-1] == costs[-1].size:
        remedy = "give it more text" if lengths.exhausted else Remedy("raise", "max_size")
        notes.append(
            Advice("The cost has not yet risen at the largest size, so the minimum may lie beyond", remedy)
        )
    return Sizing(
        shape,
        best,
        (near[0], near[-1]),
        min(costs, key=lambda cost: cost.attention + cost.vocabulary),
        costs,
        tuple(_cost(length, lengths.measured_bytes, shape) for length in lengths.references),
        lengths.text_bytes,
        lengths.measured_bytes,
        tuple(notes),
        dict(FORMULAS),
    )


def _cost(length: Length, measured_bytes: int, shape: ModelShape) -> Cost:
    width, layers, size = shape.width, shape.layers, length.size
    bytes_per_token = measured_bytes / length.tokens
    tokens = shape.context / bytes_per_token
    # Scores and their weighted sum take 2 * width each for a pair of tokens; the causal mask skips half.
    attention = 2 * layers * width * tokens**2
    vocabulary = tokens * (width + 2 * width * size + 3 * size)
    dense = tokens * 24 * layers * width**2
    return Cost(
        length.kind,
        size,
        bytes_per_token,
        length.unknown / length.tokens,
        tokens,
        attention,
        vocabulary,
        dense,
        attention + vocabulary + dense,
        2 * width * size,
    )
