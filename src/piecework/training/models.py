"""From counted words to a model: the tokens that it starts with, and the merges or words that follow them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from piecework.errors import UnsupportedError, bad_value
from piecework.gc_pause import gc_paused
from piecework.results import Merge, Pair
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import MergeBpe, Model, WordLevel, WordPiece, byte_token
from piecework.training.counting import Words
from piecework.training.options import Options
from piecework.training.sources import Progress

BYTES = sorted(ALPHABET)
"""In the order of tokenizers and GPT-2, since ties between pairs go to the lowest IDs."""


def merged_model(words: Words, options: Options, progress: Progress) -> tuple[Model, tuple[Merge, ...]]:
    """For bpe, char-bpe and wordpiece."""
    start = characters(words, options)
    fixed = len(reserved(options))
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
        return MergeBpe(numbered(BYTES, options))
    counts = words.list.char_counts()
    chars = covering(counts, options.coverage)
    if options.algorithm == "char":
        chars = [char for char in chars if sum(counts[char]) >= options.min_frequency * words.scale]
    prefix = "##" if options.algorithm == "wordpiece" else ""
    vocab = numbered([*chars, *(prefix + char for char in chars if counts[char][1])], options)
    return MergeBpe(
        vocab, unknown=vocab[options.unknown or ""], byte_fallback=options.byte_fallback, prefix=prefix
    )


def frequent_words(words: Words, options: Options) -> WordLevel:
    vocab = numbered((), options)
    texts, least = words.list.texts, options.min_frequency * words.scale
    listed = (texts[at] for at, count in enumerate(memoryview(words.list.counts).cast("Q")) if count >= least)
    usable = (
        word for word in listed if len(word) <= options.longest_token and word not in options.special_tokens
    )
    vocab |= {word: id for id, word in enumerate(islice(usable, options.vocab_size - len(vocab)), len(vocab))}
    return WordLevel(vocab, vocab[options.unknown or ""])


def reserved(options: Options) -> list[str]:
    """The tokens that text never makes by its spelling."""
    return [*options.special_tokens, *map(byte_token, range(256 if options.byte_fallback else 0))]


def covering(counts: Mapping[str, tuple[int, int]], coverage: float) -> list[str]:
    """The fewest characters that make up that share of the text, in Unicode's order."""
    totals = {char: sum(both) for char, both in counts.items()}
    spare = sum(totals.values()) * (1 - coverage)
    for char in sorted(totals, key=lambda char: (totals[char], char))[:-1]:
        if (spare := spare - totals[char]) < 0:
            break
        del totals[char]
    return sorted(totals)


def numbered(first: Iterable[str], options: Options) -> dict[str, int]:
    """`first`, after the reserved tokens, if the vocabulary has room for them."""
    fixed = reserved(options)
    vocab = {token: id for id, token in enumerate(dict.fromkeys([*fixed, *first]))}
    if len(vocab) > options.vocab_size:
        unit = "bytes" if options.algorithm == "bpe" else "characters"
        parts = {unit: len(vocab) - len(fixed), "fallback bytes": 256 * options.byte_fallback}
        parts["special tokens"] = len(options.special_tokens)
        held = ", ".join(f"{name}: {count:,}" for name, count in parts.items() if count)
        other = "" if options.algorithm in ("bpe", "word") else ", or lower the coverage"
        raise bad_value(
            "vocab_size",
            options.vocab_size,
            f"cannot hold the alphabet ({held}); use {len(vocab)} or more{other}",
        )
    return vocab


def learn_merges(
    start: Model,
    tokens: Sequence[str],
    lengths: Sequence[int],
    words: Words,
    *,
    on_bytes: bool,
    most: int,
    min_frequency: int,
    longest: int,
    rivals: int = 0,
    prefix: str = "",
    progress: Progress,
) -> list[Merge]:
    """The merges that follow from the tokens which `start` makes of each word. Their ranks count from zero.

    Four trainers are this, from different starting points.

    `tokens` spells each ID that is taken, and no new token is spelled like one of them. `lengths` has what
    each adds towards `longest`, or zero if it must never merge.
    """
    from piecework.engine import _native
    from piecework.engine.compile.models import model_step
    from piecework.training.counter import assembler

    if (part := model_step(start, on_bytes)) is None:
        raise UnsupportedError(
            "this tokenizer's model has no kernel, so it cannot be trained; start a new one"
        )
    least = min(min_frequency * words.scale, 2**63)
    rules = _native.training.MergeRules(tokens, lengths, len(prefix.encode()), most, least, longest, rivals)
    report = partial(progress, "merging")
    report(0)
    spelled, scale, merges = list(tokens), words.scale, []

    def weighed(count: int) -> float:
        return count if scale == 1 else count / scale

    with gc_paused():
        rows = _native.training.learn_merges([assembler().build(part)], words.list, rules, report)
        for rank, ((left, right, count), *others) in enumerate(rows):
            pairs = tuple([Pair(spelled[a], spelled[b], weighed(times)) for a, b, times in others])
            token = spelled[left] + spelled[right][len(prefix) :]
            merges.append(
                Merge(rank, spelled[left], spelled[right], token, len(spelled), weighed(count), pairs)
            )
            spelled.append(token)
    return merges
