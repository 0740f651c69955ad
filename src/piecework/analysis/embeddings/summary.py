"""What `piecework embed` shows: the rows that a text selects, and some tokens' neighbours."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from piecework.analysis.embeddings.lookup import Embeddings
from piecework.analysis.embeddings.results import EmbeddedText
from piecework.analysis.excerpts import Caveat
from piecework.sizes import whole

_DEFAULT_TOKENS = 5


def embed(
    embeddings: Embeddings,
    text: str | Iterable[str] = (),
    *,
    tokens: Iterable[str | int] = (),
    neighbours: int = 8,
    limit: int = 50,
    add_special: bool = False,
    parse_special: bool = False,
) -> EmbeddedText:
    """The first `limit` rows that `text` selects, and `neighbours` of each kind for each of `tokens`.

    Several texts follow one another. With no text, the rows are those of `tokens`; with no `tokens`, the
    neighbours are those of the first five distinct tokens among the rows.
    """
    whole("neighbours", neighbours, least=0, most=math.inf)
    whole("limit", limit, most=math.inf)
    tokenizer, table = embeddings.tokenizer, embeddings.table
    asked = [embeddings.row(token).id for token in ([tokens] if isinstance(tokens, str) else tokens)]
    ids: list[int] = []
    total = 0
    for each in [text] if isinstance(text, str) else text:
        encoded = tokenizer.encode(each, add_special=add_special, parse_special=parse_special)
        ids += encoded[: limit - len(ids)]
        total += len(encoded)
    centres = list(dict.fromkeys(asked or ids)) if neighbours else []
    notes = list(_table_notes(embeddings))
    if total > limit:
        notes.append(f"Only the first {limit:,} of the text's {total:,} tokens are listed.")
    if not asked and len(centres) > _DEFAULT_TOKENS:
        del centres[_DEFAULT_TOKENS:]
        notes.append(f"Neighbours are listed for the first {_DEFAULT_TOKENS} distinct tokens.")
    return EmbeddedText(
        tokenizer.name,
        table.source,
        table.tensor,
        table.dtype,
        table.toy,
        tokenizer.vocab_size,
        table.rows,
        table.width,
        total,
        tuple(map(embeddings.row, ids or asked)),
        tuple(embeddings.neighbours(id, neighbours) for id in centres),
        tuple(map(Caveat, notes)),
    )


def _table_notes(embeddings: Embeddings) -> Iterator[str]:
    if embeddings.table.toy:
        yield (
            "This is a toy table, computed from which words stand together in one short story. "
            "No model uses it, and only the story's frequent words have sensible neighbours."
        )
    if padding := embeddings.table.rows - embeddings.tokenizer.vocab_size:
        yield f"Rows beyond the vocabulary ({padding:,}) are taken as padding, and are never neighbours."
