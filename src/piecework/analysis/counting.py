"""Count the tokens of a corpus under one or more tokenizers, holding one batch at a time.

`Counter` is the task for one part, the same in this process and on a cluster.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from piecework import corpus
from piecework.corpus import Batch, Part
from piecework.corpus.account import Account
from piecework.engine.packed import bytes_in, characters_in
from piecework.errors import InputError, LimitError
from piecework.tokenizer import Tokenizer

_FEW_DOCUMENTS, _FEW_BYTES = 256, 1 << 20
"""Up to here, threads would save less than importing numpy costs."""


@dataclass(slots=True)
class Count:
    name: str
    tokens: dict[str, int]
    """By tokenizer, in the order given."""
    characters: int = 0
    bytes: int = 0
    """In UTF-8, whatever the file's encoding was."""
    documents: int = 0
    account: Account = field(default_factory=Account)

    def add(self, other: Count) -> None:
        for name, tokens in other.tokens.items():
            self.tokens[name] += tokens
        self.characters += other.characters
        self.bytes += other.bytes
        self.documents += other.documents
        self.account.merge(other.account)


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

    def __call__(self, part: Part) -> Count:
        return self._count(part.name, corpus.read(part))

    def count_texts(self, name: str, texts: Iterable[str]) -> Tally:
        return self._tally([self._count(name, [Batch([text])]) for text in texts])

    def count_parts(self, parts: Sequence[Part], *, scheduler: str | None = None) -> Tally:
        """One count for each input, however many parts it has."""
        from piecework.corpus.running import run

        if scheduler is not None and (pipes := [part.input.label for part in parts if part.size is None]):
            raise InputError(f"a cluster cannot read {pipes[0]}; save it to a file that the workers can see")
        counts = dict(run(self, parts, scheduler=scheduler))
        inputs: list[Count] = []
        for index, part in enumerate(parts):
            if part.span and part.span[0]:
                inputs[-1].add(counts[index])
            else:
                inputs.append(counts[index])
        return self._tally(inputs)

    def _tally(self, inputs: list[Count]) -> Tally:
        total = Count("total", dict.fromkeys(self.tokenizers, 0))
        for count in inputs:
            total.add(count)
        return Tally(inputs, total)

    def _count(self, name: str, batches: Iterable[Batch]) -> Count:
        count = Count(name, dict.fromkeys(self.tokenizers, 0))
        rest = _measured(batches, count)
        for batch in rest:
            if batch.continues:
                self._add_blocks(corpus.blocks_of(batch, rest), count)
            else:
                for key, tokenizer in self.tokenizers.items():
                    count.tokens[key] += self._tokens(tokenizer, batch.documents)
        return count

    def _tokens(self, tokenizer: Tokenizer, texts: Sequence[str]) -> int:
        add, parse = self.add_special, self.parse_special
        if len(texts) <= _FEW_DOCUMENTS and bytes_in(texts) <= _FEW_BYTES:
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
            raise LimitError(f"{count.name}: {error}") from error


def _measured(batches: Iterable[Batch], count: Count) -> Iterator[Batch]:
    for batch in batches:
        count.characters += characters_in(batch.documents)
        count.bytes += bytes_in(batch.documents)
        count.documents += 0 if batch.continues else len(batch.documents)
        count.account.take(batch.notes, batch.bad)
        yield batch
