"""From counted words to a model, for the algorithms that merge pairs or only list what is frequent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from piecework.results import Merge
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe, Model, WordLevel, WordPiece
from piecework.training import alphabet
from piecework.training.counting import Words
from piecework.training.merging import learn_merges
from piecework.training.options import Options
from piecework.training.sources import Progress

BYTES = sorted(ALPHABET)
"""In the order of tokenizers and GPT-2, since ties between pairs go to the lowest IDs."""


def merged_model(words: Words, options: Options, progress: Progress) -> tuple[Model, tuple[Merge, ...]]:
    """For bpe, char-bpe and wordpiece."""
    start = characters(words, options)
    fixed = len(alphabet.reserved(options))
    merges = tuple(
        learn_merges(
            start,
            list(start.vocab),
            [0] * fixed + [1] * (len(start.vocab) - fixed),
            words,
            on_bytes=options.algorithm == "bpe",
            most=options.vocab_size - len(start.vocab),
            min_frequency=options.min_frequency,
            longest=options.longest_token,
            rivals=options.rivals,
            prefix=start.prefix,
            progress=progress,
        )
    )
    return with_merges(start, merges, options), merges


def with_merges(start: MergeBpe, merges: Sequence[Merge], options: Options) -> Model:
    vocab = {**start.vocab, **{merge.token: merge.id for merge in merges}}
    if options.algorithm == "wordpiece":
        return WordPiece(vocab, start.unknown)
    return replace(start, vocab=vocab, merges=tuple((merge.left, merge.right) for merge in merges))


def characters(words: Words, options: Options) -> MergeBpe:
    """A token for each byte or character, and no merges."""
    if options.algorithm == "bpe":
        return MergeBpe(alphabet.numbered(BYTES, options))
    counts = words.list.char_counts()
    chars = alphabet.covering(counts, options.coverage)
    if options.algorithm == "char":
        chars = [char for char in chars if sum(counts[char]) >= options.min_frequency * words.scale]
    prefix = "##" if options.algorithm == "wordpiece" else ""
    vocab = alphabet.numbered([*chars, *(prefix + char for char in chars if counts[char][1])], options)
    return MergeBpe(
        vocab, unknown=vocab[options.unknown or ""], byte_fallback=options.byte_fallback, prefix=prefix
    )


def frequent_words(words: Words, options: Options) -> WordLevel:
    vocab = alphabet.numbered((), options)
    texts, least = words.list.texts, options.min_frequency * words.scale
    listed = (texts[at] for at, count in enumerate(memoryview(words.list.counts).cast("Q")) if count >= least)
    usable = (
        word for word in listed if len(word) <= options.longest_token and word not in options.special_tokens
    )
    vocab |= {word: id for id, word in enumerate(islice(usable, options.vocab_size - len(vocab)), len(vocab))}
    return WordLevel(vocab, vocab[options.unknown or ""])
