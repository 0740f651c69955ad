"""Measure tokenizers side by side on one corpus, holding one batch at a time."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import eq

import numpy as np

from piecework.analysis.excerpts import Caveat
from piecework.analysis.splits import Group, split_text
from piecework.analysis.usage import Ids, Tokenizers, Usage, by_name, encode_together
from piecework.corpus import Corpus
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.sizes import whole
from piecework.tokenizer import Tokenizer
from piecework.training.sources import Progress, Text
from piecework.training.usage import blocks_of

CAVEAT = (
    "Fewer tokens do not mean a better model: these figures say what text costs, not how well it is "
    "understood."
)
_DECODER_CONTEXT = 16
LONGEST_WORD = 40
SAMPLE_CHARACTERS = 1 << 22
_PASSAGE = 1 << 12
_RARE_SPACES = "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""Where `str.split` cuts, besides the space and U+0009 to U+000D."""
_BEFORE = "a"
"""A word is measured after this and a space, so that it neither lacks a space nor gets a dummy prefix."""


@dataclass(frozen=True, slots=True)
class WordGap:
    word: str
    occurrences: int
    tokens: dict[str, int]
    """For one occurrence in the middle of a sentence, by tokenizer."""
    splits: dict[str, list[Group]]
    gap: int
    """The most tokens less the fewest, times the occurrences."""


@dataclass(frozen=True, slots=True)
class Measures:
    """One tokenizer's figures. Shares run from 0 to 1, and a ratio is None where it would divide by zero."""

    name: str
    tokens: int
    bytes_per_token: float | None
    characters_per_token: float | None
    fertility: float | None
    """Tokens per whitespace word."""
    unknown_share: float | None
    partial_share: float | None
    """Of tokens that hold part of a character."""
    round_trip_rate: float
    """Of documents that decode to exactly themselves."""
    vocab_size: int
    vocab_used: int
    vocab_use: float
    renyi_efficiency: float | None
    """Against the tokens that were used, which is tokenization-scorer's default."""
    renyi_efficiency_full: float | None
    """Against the whole vocabulary."""


@dataclass(frozen=True, slots=True)
class Comparison:
    documents: int
    bytes: int
    characters: int
    words: int
    tokenizers: tuple[Measures, ...]
    differences: tuple[WordGap, ...]
    differences_sampled: bool
    """The corpus was large, so the differences come from evenly spaced passages."""
    notes: tuple[str, ...]


def compare(
    tokenizers: Tokenizers,
    *,
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    texts: Iterable[str] | None = None,
    words: int = 15,
    threads: int | None = None,
    progress: Progress | None = None,
    field: str | None = None,
    split_on: str | None = None,
    raw: bool = False,
    encoding: str | None = None,
    skip_bad: bool = False,
) -> Comparison:
    """Read the corpus once. `words` is how many of the words on which they differ to list."""
    if files is None and texts is None:
        raise InputError("there is no text to compare on; pass files=[...] or texts=[...]")
    words = whole("words", words, least=0)
    text = Text(
        files,
        texts,
        progress=progress,
        field=field,
        split_on=split_on,
        raw=raw,
        encoding=encoding,
        skip_bad=skip_bad,
    )
    tally = _Tally(by_name(tokenizers), threads)
    stretches = iter(text)
    for stretch in stretches:
        if stretch.continues:
            tally.add_long(blocks_of(stretch, stretches))
        elif stretch.documents:
            tally.add(stretch.documents)
    if not text.bytes:
        raise InputError("the corpus holds no text; give it a word at least")
    measures = tuple(tally.measures(name, text.bytes) for name in tally.tokenizers)
    lossy = [
        f"{each.name} gives unknown tokens. One can stand for any amount of text, so its count looks "
        "better than it is."
        for each in measures
        if each.unknown_share
    ]
    return Comparison(
        tally.documents,
        text.bytes,
        tally.characters,
        tally.words.count,
        measures,
        tally.words.gaps(tally.tokenizers, words),
        tally.words.sampled,
        (*map(Caveat, (CAVEAT, *lossy)), *text.notes),
    )


class _Tally:
    def __init__(self, tokenizers: Mapping[str, Tokenizer], threads: int | None) -> None:
        self.tokenizers = tokenizers
        self.documents = self.characters = 0
        self.words = Words()
        self._threads = threads
        self._usage = {name: Usage(each) for name, each in tokenizers.items()}
        self._intact = dict.fromkeys(tokenizers, 0)

    def add(self, documents: Sequence[str]) -> None:
        texts = list(documents)
        self.documents += len(texts)
        self.characters += sum(map(len, texts))
        self.words.add("\n".join(texts))
        originals = list(map(_utf8, texts))
        for name, tokenizer in self.tokenizers.items():
            batch = tokenizer.encode_batch(documents, threads=self._threads)
            self._usage[name].add(batch.ids)
            rows = (batch.ids[start:end] for start, end in pairwise(batch.row_starts.tolist()))
            self._intact[name] += sum(map(eq, map(tokenizer.decode_bytes, rows), originals))

    def add_long(self, blocks: Iterator[str]) -> None:
        """A document that is never held whole, so its round trip is judged by digests."""
        original = hashlib.sha256()

        def measured() -> Iterator[str]:
            for block in blocks:
                self.characters += len(block)
                self.words.add(block, continues=True)
                original.update(_utf8(block))
                yield block
            self.words.add("")

        decoded = {name: _Decoded(each) for name, each in self.tokenizers.items()}
        for name, ids in encode_together(self.tokenizers, measured(), self._threads):
            self._usage[name].add(ids)
            decoded[name].add(ids)
        self.documents += 1
        for name, each in decoded.items():
            self._intact[name] += each.hash.digest() == original.digest()

    def measures(self, name: str, size: int) -> Measures:
        usage, vocab_size = self._usage[name], self.tokenizers[name].vocab_size
        tokens, used = usage.tokens(), usage.distinct()
        return Measures(
            name,
            tokens,
            _ratio(size, tokens),
            _ratio(self.characters, tokens),
            _ratio(tokens, self.words.count),
            _ratio(usage.unknown(), tokens),
            _ratio(usage.partial(), tokens),
            self._intact[name] / self.documents,
            vocab_size,
            used,
            used / vocab_size,
            usage.renyi_efficiency(used),
            usage.renyi_efficiency(vocab_size),
        )


class _Decoded:
    """A digest of what IDs decode to. Decoders treat a text's start apart, so each part follows a few IDs."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.hash = hashlib.sha256()
        self._decode = tokenizer.decode_bytes
        self._before: Ids = np.zeros(0, np.uint32)

    def add(self, ids: Ids) -> None:
        ids = np.concatenate([self._before, ids])
        self.hash.update(self._decode(ids)[len(self._decode(self._before)) :])
        self._before = ids[-_DECODER_CONTEXT:]


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _ratio(part: int, total: int) -> float | None:
    return part / total if total else None


class Words:
    """The whitespace words of a stream of text: how many there are, and on which of them tokenizers differ.

    It counts every word, and keeps evenly spaced passages of at most `SAMPLE_CHARACTERS` in all.
    """

    def __init__(self) -> None:
        self.count = 0
        self._open = ""
        """The start of a word that the next text may continue."""
        self._passages: list[str] = []
        self._seen = 0
        self._stride = 1

    @property
    def sampled(self) -> bool:
        return self._stride > 1

    def add(self, text: str, continues: bool = False) -> None:
        for space in _RARE_SPACES:
            if space in text:
                text = text.replace(space, " ")
        text, self._open = self._open + text, ""
        if continues and text and not text[-1].isspace():
            last = text.rsplit(None, 1)[-1]
            text, self._open = text[: -len(last)], last[: LONGEST_WORD + 1]
        data = np.frombuffer(f" {text}".encode("utf-8", "surrogatepass"), np.uint8)
        spaces = (data == 32) | (data - np.uint8(9) < 5)
        self.count += int(np.count_nonzero(spaces[:-1] > spaces[1:]))
        self._keep(text)

    def _keep(self, text: str) -> None:
        for start in range(0, len(text), _PASSAGE):
            if self._seen % self._stride == 0:
                self._passages.append(_words_starting_in(text, start, start + _PASSAGE))
                if len(self._passages) * _PASSAGE > SAMPLE_CHARACTERS:
                    self._passages, self._stride = self._passages[::2], 2 * self._stride
            self._seen += 1

    def gaps(self, tokenizers: Mapping[str, Tokenizer], most: int) -> tuple[WordGap, ...]:
        """The words that do the most to set the tokenizers' totals apart."""
        if len(tokenizers) < 2 or not most:
            return ()
        found = Counter(word for passage in self._passages for word in passage.split())
        words = [word for word in found if len(word) <= LONGEST_WORD]
        texts = [f"{_BEFORE} {word}" for word in words]
        counts = np.array([each.count_batch(texts) - each.count(_BEFORE) for each in tokenizers.values()])
        spreads = np.ptp(counts, axis=0)
        gaps = spreads * np.array([found[word] for word in words], np.int64)
        return tuple(
            WordGap(
                words[at],
                found[words[at]],
                dict(zip(tokenizers, counts[:, at].tolist(), strict=True)),
                {name: _groups(each, texts[at]) for name, each in tokenizers.items()},
                int(gaps[at]),
            )
            for at in np.lexsort((-spreads, -gaps))[:most]
            if gaps[at]
        )


def _words_starting_in(text: str, start: int, end: int) -> str:
    """A word that is too long to be listed may be cut short, but stays too long."""
    passage = text[start:end]
    if not passage[-1].isspace() and text[end : end + 1].strip():
        passage += text[end : end + LONGEST_WORD].split()[0]
    if start and not text[start - 1].isspace() and not passage[0].isspace():
        passage = passage[len(passage.split(None, 1)[0]) :]
    return passage


def _groups(tokenizer: Tokenizer, text: str) -> list[Group]:
    """Spans count from the space before the word."""
    lead = len(_BEFORE)
    groups, before = split_text(tokenizer, text).groups, tokenizer.count(_BEFORE)
    while before > 0 and groups:
        before -= len(groups.pop(0).ids)
    return [Group(each.ids, each.text, max(each.start - lead, 0), max(each.end - lead, 0)) for each in groups]
