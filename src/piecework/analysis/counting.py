"""Count the tokens of documents under one or more tokenizers, holding one document at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from piecework.corpus.reader import Document
from piecework.tokenizer import Tokenizer


@dataclass(frozen=True, slots=True)
class Count:
    name: str
    tokens: dict[str, int]
    """By tokenizer, in the order given."""
    characters: int
    bytes: int
    """In UTF-8, whatever the file's encoding was."""


@dataclass(frozen=True, slots=True)
class Tally:
    documents: list[Count]
    total: Count

    def over(self, max_tokens: int) -> dict[str, int]:
        """The totals that exceed `max_tokens`, by tokenizer."""
        return {name: tokens for name, tokens in self.total.tokens.items() if tokens > max_tokens}


def count_documents(
    tokenizers: Mapping[str, Tokenizer],
    documents: Iterable[Document],
    *,
    add_special: bool = False,
    parse_special: bool = False,
) -> Tally:
    counts = []
    for document in documents:
        tokens = {
            name: tokenizer.count(document.text, add_special=add_special, parse_special=parse_special)
            for name, tokenizer in tokenizers.items()
        }
        counts.append(Count(document.name, tokens, len(document.text), utf8_length(document.text)))
    total = Count(
        "total",
        {name: sum(count.tokens[name] for count in counts) for name in tokenizers},
        sum(count.characters for count in counts),
        sum(count.bytes for count in counts),
    )
    return Tally(counts, total)


def utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))
