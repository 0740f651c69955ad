"""How many tokens held-out text takes at every vocabulary size, from one run of training."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from piecework import engine
from piecework.corpus import tell
from piecework.engine.packed import bytes_in
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.results import Merge
from piecework.spec import MAX_ID
from piecework.spec.models import Model
from piecework.tokenizer import Tokenizer
from piecework.training import memory, models, steps
from piecework.training.counting import Words, count_words
from piecework.training.options import MAX_MEMORY, Options, checked, whole
from piecework.training.run import dropped_words
from piecework.training.sources import Progress, Reading, Text

_BYTES = 256
_SIZES_PER_DOUBLING = 8
_HELD_OUT = 0.1
_UNKNOWN = "<UNK>"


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
    files: StrPath | Iterable[StrPath] | None = None,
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
        special_tokens=(),
        unknown=None,
        min_frequency=min_frequency,
        longest_token=longest_token,
        coverage=None,
        byte_fallback=None,
        rivals=0,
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
    notes = [f"The {problem}." for problem in dropped_words(words.dropped_share, max_memory)]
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
