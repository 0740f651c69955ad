"""The tokens that a vocabulary starts with: special tokens, bytes and characters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from piecework.errors import bad_value
from piecework.spec.models import byte_token
from piecework.training.options import Options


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
