"""`Embeddings`: a tokenizer together with the table that its IDs point into."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from piecework.analysis.embeddings.cosine import cosines
from piecework.analysis.embeddings.results import EmbeddingRow, Neighbour, Neighbourhood
from piecework.analysis.embeddings.table import EmbeddingTable, Ids, open_table, reordered
from piecework.catalog import weights as catalog_weights
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.lazy import lazy
from piecework.loading import load
from piecework.results import Entry
from piecework.sizes import whole
from piecework.tokenizer import Tokenizer

# Models round their tables up, by as many as a thousand rows. Many more mean another vocabulary.
_PADDING_ROWS = 256
_PADDING_SHARE = 0.1


@dataclass(frozen=True)
class Embeddings:
    """Get one from `load_embeddings`."""

    tokenizer: Tokenizer
    table: EmbeddingTable

    def __post_init__(self) -> None:
        size, table = self.tokenizer.vocab_size, self.table
        if not 0 <= table.rows - size <= max(_PADDING_ROWS, size * _PADDING_SHARE):
            fault = "too few" if table.rows < size else "too many to be padding"
            raise InputError(
                f"{table.tensor} in {table.source} does not fit {self.tokenizer.name}: {table.rows:,} rows "
                f"for {size:,} IDs are {fault}; use the tokenizer and the weights of one model"
            )

    def vectors(self, text: str) -> NDArray[np.float32]:
        """The rows that `text` selects, one for each token."""
        return self.table.vectors(self.tokenizer.encode(text))

    def row(self, token: str | int) -> EmbeddingRow:
        """`token` is an ID, a text that encodes as one token, or a spelling in the vocabulary."""
        id = self._id_of(token)
        vector = self.table.vectors([id])[0].tolist()
        return EmbeddingRow(*self._named(id), math.hypot(*vector), tuple(vector))

    def neighbours(self, token: str | int, count: int = 8) -> Neighbourhood:
        """The tokens closest to `token` by cosine, and by ID. A row with no token is never among them."""
        whole("count", count, most=math.inf)
        id = self._id_of(token)
        others = self._ids[self._ids != id]
        scores = cosines(self.table, id, others)
        by_vector = np.argsort(-scores, kind="stable")[:count]
        by_id = np.argsort(abs(others - id), kind="stable")[:count]

        def listed(places: Ids) -> tuple[Neighbour, ...]:
            pairs = zip(others[places].tolist(), scores[places].tolist(), strict=True)
            return tuple(Neighbour(*self._named(each), None if math.isnan(x) else x) for each, x in pairs)

        return Neighbourhood(*self._named(id), listed(by_vector[~np.isnan(scores[by_vector])]), listed(by_id))

    def renumbered(self, new_ids: Mapping[int, int] | Iterable[int]) -> Embeddings:
        """Give tokens other IDs and move their rows along, so that every text selects the same vectors.

        `new_ids` has the new ID for each old one in turn, or is a dict of only those that change.
        """
        from piecework.analysis.embeddings.renumbering import permutation, renumbered_tokenizer

        order = permutation(new_ids, self.tokenizer.vocab_size)
        old_ids = np.concatenate([np.argsort(order), np.arange(len(order), self.table.rows)])
        return Embeddings(renumbered_tokenizer(self.tokenizer, order), reordered(self.table, old_ids))

    def shuffled(self, seed: int) -> Embeddings:
        """`renumbered` at random, the same for the same seed."""
        whole("seed", seed, least=0, most=math.inf)
        return self.renumbered(np.random.RandomState(seed % 2**32).permutation(self.tokenizer.vocab_size))

    @lazy
    def _entries(self) -> dict[int, Entry]:
        return {entry.id: entry for entry in self.tokenizer.vocabulary()}

    @lazy
    def _ids(self) -> Ids:
        return np.fromiter(self._entries, np.intp)

    def _named(self, id: int) -> tuple[int, str, str]:
        entry = self._entries[id]
        return id, entry.token, entry.data.decode("utf-8", "backslashreplace") or entry.token

    def _id_of(self, token: str | int) -> int:
        tokenizer = self.tokenizer
        if not isinstance(token, str):
            if isinstance(token, Integral) and int(token) in self._entries:
                return int(token)
            raise InputError(
                f"{tokenizer.name} has no token with ID {token!r:.60}; "
                f"its highest ID is {tokenizer.vocab_size - 1}"
            )
        ids = tokenizer.encode(token, parse_special=True)
        unknown = getattr(tokenizer._engine.spec.model, "unknown", None)
        if len(ids) == 1 and ids[0] != unknown:
            return ids[0]
        if (id := tokenizer.token_to_id(token)) is not None:
            return id
        raise InputError(f"{token!r:.60} is not one token of {tokenizer.name}{self._instead(ids)}")

    def _instead(self, ids: Sequence[int]) -> str:
        if len(ids) < 2:
            return "; choose one from its vocabulary"
        parts = ", ".join(f"{self._named(id)[2]!r} (ID {id})" for id in ids[:5])
        return f" but {len(ids):,}; choose one, such as {parts}"


def load_embeddings(
    tokenizer: Tokenizer | StrPath,
    weights: StrPath | None = None,
    *,
    tensor: str | None = None,
    revision: str | None = None,
    offline: bool = False,
) -> Embeddings:
    """Memory-map the input embedding table of a model.

    `weights` is a safetensors file, a folder or a hub ID; by default, the repository or folder that the
    tokenizer came from. `tensor` names the table, where its name is not a usual one. `revision` is of the
    weights' repository, and so also of a tokenizer that is named here and comes from it.
    """
    if not isinstance(tokenizer, Tokenizer):
        same = weights in (None, tokenizer)
        tokenizer = load(tokenizer, revision=revision if same else None, offline=offline)
    if weights is None:
        weights = catalog_weights.source_for(tokenizer.name, tokenizer.info().files)
    found = catalog_weights.locate(weights, tensor, revision, offline=offline)
    return Embeddings(tokenizer, open_table(found))
