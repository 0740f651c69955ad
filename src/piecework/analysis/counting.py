"""Count the tokens of a corpus under one or more tokenizers, holding one batch at a time.

`Counter` is the task for one part, the same in this process and on a cluster.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from piecework.corpus import PART_BYTES, Batch, Corpus, Share, blocks_of
from piecework.engine.packed import bytes_in, characters_in
from piecework.errors import LimitError, about
from piecework.tokenizer import Tokenizer

_FEW_DOCUMENTS, _FEW_BYTES = 256, 1 << 20
"""Up to here in a part, threads would save less than importing numpy costs."""


@dataclass(slots=True)
class Count:
    name: str
    tokens: dict[str, int]
    """By tokenizer, in the order given."""
    characters: int = 0
    bytes: int = 0
    """In UTF-8, whatever the file's encoding was."""
    documents: int = 0

    def add(self, other: Count) -> None:
        for name, tokens in other.tokens.items():
            self.tokens[name] += tokens
        self.characters += other.characters
        self.bytes += other.bytes
        self.documents += other.documents


@dataclass(frozen=True, slots=True)
class Tally:
    inputs: list[Count]
    total: Count

    def over(self, max_tokens: int) -> dict[str, int]:
        """The totals that exceed `max_tokens`, by tokenizer."""
        return {name: tokens for name, tokens in self.total.tokens.items() if tokens > max_tokens}


@dataclass(frozen=True, slots=True)
class Counter:
    tokenizers: Mapping[str, Tokenizer]
    add_special: bool = False
    parse_special: bool = False

    def tally(self, corpus: Corpus, part_bytes: int = PART_BYTES, *, scheduler: str | None = None) -> Tally:
        """One count for each input, however many parts it has."""
        shares = corpus.divide(part_bytes)
        tally = Tally([], self._empty("total"))
        for share, count in zip(shares, corpus.map(self, shares, scheduler=scheduler), strict=True):
            tally.total.add(count)
            if (span := share.parts[0].span) and span[0]:
                tally.inputs[-1].add(count)
            else:
                tally.inputs.append(count)
        return tally

    def __call__(self, share: Share, batches: Iterator[Batch]) -> Count:
        count = self._empty(share.parts[0].name)
        rest = _measured(batches, count)
        for batch in rest:
            if batch.continues:
                self._add_blocks(blocks_of(batch, rest), count)
            else:
                few = count.documents <= _FEW_DOCUMENTS and count.bytes <= _FEW_BYTES
                for key, tokenizer in self.tokenizers.items():
                    count.tokens[key] += self._tokens(tokenizer, batch.documents, few)
        return count

    def _empty(self, name: str) -> Count:
        return Count(name, dict.fromkeys(self.tokenizers, 0))

    def _tokens(self, tokenizer: Tokenizer, texts: Sequence[str], few: bool) -> int:
        add, parse = self.add_special, self.parse_special
        if few:
            return sum(tokenizer.count(text, add_special=add, parse_special=parse) for text in texts)
        return int(tokenizer.count_batch(texts, add_special=add, parse_special=parse).sum())

    def _add_blocks(self, blocks: Iterator[str], count: Count) -> None:
        from piecework.analysis.usage import encode_together

        special = {"add_special": self.add_special, "parse_special": self.parse_special}
        try:
            for key, ids in encode_together(self.tokenizers, blocks, None, **special):
                count.tokens[key] += len(ids)
        except LimitError as error:
            if str(error).startswith(count.name):
                raise
            raise LimitError(about(count.name, error.message)) from error


def _measured(batches: Iterable[Batch], count: Count) -> Iterator[Batch]:
    for batch in batches:
        count.characters += characters_in(batch.documents)
        count.bytes += bytes_in(batch.documents)
        count.documents += 0 if batch.continues else len(batch.documents)
        yield batch
