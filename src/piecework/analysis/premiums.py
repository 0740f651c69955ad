"""How many more tokens each language takes than a base language to say the same, and what that costs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from piecework.analysis.budget.prices import Amount, parse_price
from piecework.analysis.excerpts import Caveat
from piecework.analysis.language_names import sample_label, sample_texts
from piecework.analysis.parallel import Parallel
from piecework.analysis.usage import Tokenizers, by_name, unknown_id
from piecework.corpus import Corpus, ReadOptions
from piecework.engine.packed import bytes_in, characters_in
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.sizes import whole as whole_number
from piecework.tokenizer import Tokenizer

MOST_UNKNOWN = 0.01
_LEAST_KEPT = 0.5
_CENTS = Decimal("0.00")
"""Adding it writes 2.5 as 2.50."""


@dataclass(frozen=True, slots=True)
class Premium:
    language: str
    tokens: int
    characters: int
    bytes: int
    premium: float
    """Its tokens over the base language's."""
    standard_error: float | None
    """Of the premium, from how it varies between segments. None for whole documents or one segment."""
    unknown_share: float
    flag: str | None
    """Why the premium is meaningless, if it is. The figures below are then None."""
    context_share: float | None
    """How much of what a window holds in the base language it holds in this one."""
    usable_context: int | None
    """That share of `context`."""
    cost_usd: Decimal | None
    """Of this corpus as input."""
    cost_per_million_usd: Decimal | None
    """Of saying what a million tokens say in the base language."""


@dataclass(frozen=True, slots=True)
class Premiums:
    name: str
    """The tokenizer's."""
    languages: tuple[Premium, ...]
    """From the lowest premium up."""


@dataclass(frozen=True, slots=True)
class Languages:
    base: str
    segments: int | None
    """Aligned lines or rows. None for whole documents."""
    model_translated: bool
    """True for the built-in sample."""
    price_in: Decimal | None
    context: int | None
    tokenizers: tuple[Premiums, ...]
    notes: tuple[str, ...]


def languages(
    tokenizers: Tokenizers,
    *,
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    texts: Mapping[str, str | Iterable[str]] | None = None,
    base: str | None = None,
    only: Iterable[str] = (),
    whole: bool = False,
    price_in: Amount | None = None,
    context: int | None = None,
    field: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
) -> Languages:
    """Measure a file for each language, one table with a column for each, `texts`, or else the sample.

    `only` chooses languages, besides `base`. With `whole`, each text is a complete translation whose lines
    need not align. `price_in` is in USD for a million tokens, and `context` in tokens.
    """
    if files is not None and texts is not None:
        raise InputError("files cannot go with texts; pass one of them")
    price = None if price_in is None else parse_price(price_in, "the input price") + _CENTS
    context = None if context is None else whole_number("context", context)
    named = by_name(tokenizers)
    chosen = [only] if isinstance(only, str) else list(only)
    reader = Parallel(chosen, base, whole)
    if files is None:
        segments = reader.of_texts(sample_texts() if texts is None else texts)
    else:
        options = ReadOptions(field=field, encoding=encoding, skip_bad=skip_bad)
        segments = reader.of_files(Corpus.of(files, options))
    tallies: dict[str, dict[str, _Tally]] = {name: {} for name in named}
    for language, batch in segments:
        for name, tokenizer in named.items():
            tallies[name].setdefault(language, _Tally()).add(tokenizer, batch)

    is_sample = files is None and texts is None
    notes = [sample_label()] * is_sample
    if whole:
        notes.append("The texts were taken as complete translations; nothing checked that they align.")
    results = []
    for name, counted in tallies.items():
        if not counted[reader.base].tokens:
            raise InputError(f"{name} gives no tokens for {reader.base}; choose another base language")
        rows = [_premium(each, counted, reader.base, whole, price, context) for each in counted]
        results.append(Premiums(name, tuple(sorted(rows, key=lambda row: row.premium))))
        if flagged := sum(row.flag is not None for row in rows):
            notes.append(
                f"With {name}, the premium is meaningless for {flagged:,} of {len(rows):,} languages: text "
                "that is lost takes few tokens, but the model cannot read it."
            )
    count = None if whole else len(tallies[results[0].name][reader.base].lengths())
    return Languages(
        reader.base, count, is_sample, price, context, tuple(results), (*map(Caveat, notes), *reader.notes)
    )


@dataclass(slots=True)
class _Tally:
    tokens: int = 0
    unknown: int = 0
    characters: int = 0
    bytes: int = 0
    decoded: int = 0
    """Characters that the tokens give back."""
    _lengths: list[NDArray[np.int64]] = field(default_factory=list)

    def add(self, tokenizer: Tokenizer, texts: Sequence[str]) -> None:
        batch = tokenizer.encode_batch(texts)
        self._lengths.append(np.diff(batch.row_starts))
        self.tokens += len(batch.ids)
        if (unknown := unknown_id(tokenizer)) is not None:
            self.unknown += int(np.count_nonzero(batch.ids == unknown))
        self.characters += characters_in(texts)
        self.bytes += bytes_in(texts)
        self.decoded += len(tokenizer.decode(batch.ids))

    def lengths(self) -> NDArray[np.int64]:
        return np.concatenate(self._lengths)

    def flag(self) -> str | None:
        if self.unknown > MOST_UNKNOWN * self.tokens:
            return "unknown tokens"
        return "text dropped" if self.decoded < _LEAST_KEPT * self.characters else None


def _premium(
    language: str,
    tallies: Mapping[str, _Tally],
    base_language: str,
    whole: bool,
    price: Decimal | None,
    context: int | None,
) -> Premium:
    own, base = tallies[language], tallies[base_language]
    flag = own.flag() or (base.flag() and "base is flagged")
    price = None if flag else price
    return Premium(
        language,
        own.tokens,
        own.characters,
        own.bytes,
        own.tokens / base.tokens,
        None if whole else _standard_error(own.lengths(), base.lengths()),
        own.unknown / (own.tokens or 1),
        flag,
        None if flag else base.tokens / own.tokens,
        None if flag or context is None else context * base.tokens // own.tokens,
        None if price is None else price * own.tokens / 1_000_000,
        None if price is None else price * own.tokens / base.tokens,
    )


def _standard_error(own: NDArray[np.int64], base: NDArray[np.int64]) -> float | None:
    """Of a ratio of two sums, by the delta method."""
    if len(base) < 2:
        return None
    residuals = own - own.sum() / base.sum() * base
    return math.sqrt(np.sum(residuals**2) * len(base) / (len(base) - 1)) / int(base.sum())
