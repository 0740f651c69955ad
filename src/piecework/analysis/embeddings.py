"""An ID is a row number: a model's embedding table beside its tokenizer."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from piecework import engine
from piecework.analysis.excerpts import Caveat
from piecework.catalog import weights as catalog_weights
from piecework.errors import FileAccessError, InputError, Remedy, UnsupportedError
from piecework.files import StrPath, replacing
from piecework.formats.safetensors import Matrix, damaged, find_matrix, header_of
from piecework.lazy import lazy
from piecework.loading import load
from piecework.results import Entry
from piecework.sizes import whole
from piecework.spec.models import RankBpe
from piecework.spec.renumber import renumbered
from piecework.tokenizer import Tokenizer

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_BLOCK_NUMBERS = 2**20

Ids = NDArray[np.intp]

# Models round their tables up, by as many as a thousand rows. Many more mean another vocabulary.
_PADDING_ROWS = 256
_PADDING_SHARE = 0.1

_DEFAULT_TOKENS = 5


@dataclass(frozen=True, slots=True, eq=False)
class EmbeddingTable:
    """A matrix with a row for each ID. Only the rows that are asked for are read."""

    source: str
    tensor: str
    dtype: str
    """As stored: "F32", "F16" or "BF16"."""
    toy: bool
    """Whether it is the built-in toy, which no model uses. Say so wherever it is shown."""
    _stored: NDArray[Any] = field(repr=False)
    _places: Ids | None = field(default=None, repr=False)
    """After renumbering: for each ID, its row of `_stored`."""

    @property
    def rows(self) -> int:
        return len(self._stored)

    @property
    def width(self) -> int:
        return int(self._stored.shape[1])

    def vectors(self, ids: ArrayLike) -> NDArray[np.float32]:
        """A copy of the rows that `ids` select. Every stored type fits float32 exactly."""
        chosen = np.asarray(ids)
        if chosen.size and not (chosen.dtype.kind in "iu" and 0 <= chosen.min() <= chosen.max() < self.rows):
            raise InputError(
                f"IDs must be whole numbers from 0 to {self.rows - 1} to select rows of {self.source}; "
                "encode with the table's own tokenizer"
            )
        stored = self._take(chosen.astype(np.intp))
        if self.dtype == "BF16":  # the upper half of a float32
            return (stored.astype(np.uint32) << np.uint32(16)).view(np.float32)
        return stored.astype(np.float32, copy=False)

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Write a safetensors file of this tensor alone, in its own type. `force` replaces a file."""
        if os.path.lexists(path) and not force:
            raise FileAccessError(
                f"{os.fspath(path)} exists", "choose another name", Remedy("pass", "force", True)
            )
        with replacing(path) as file:
            file.write(header_of(Matrix(self.tensor, self.dtype, self.rows, self.width)))
            for block in _blocks(np.arange(self.rows), self.width):
                file.write(self._take(block).tobytes())

    def _take(self, ids: Ids) -> NDArray[Any]:
        return self._stored[ids if self._places is None else self._places[ids]]


def _blocks(ids: Ids, width: int) -> Iterator[Ids]:
    """`ids` in runs whose rows take a few megabytes."""
    step = max(_BLOCK_NUMBERS // width, 1)
    return (ids[start : start + step] for start in range(0, len(ids), step))


def _open_table(found: catalog_weights.Weights) -> EmbeddingTable:
    try:
        with open(found.path, "rb") as file:

            def read(start: int, end: int) -> bytes:
                file.seek(start)
                return file.read(end - start)

            matrix = find_matrix(read, found.path, found.tensor)
            if (lacking := matrix.end - os.fstat(file.fileno()).st_size) > 0:
                raise damaged(found.path, f"it ends {lacking:,} bytes before {matrix.name} does")
            stored = np.memmap(file, _STORED_AS[matrix.dtype], "r", matrix.start, (matrix.rows, matrix.width))
    except OSError as error:
        raise FileAccessError(
            f"cannot read {found.path}: {error.strerror or error}; check the path and its permissions"
        ) from error
    toy = os.path.realpath(found.path) == os.path.realpath(catalog_weights.TOY_FILE)
    return EmbeddingTable(found.label, matrix.name, matrix.dtype, toy, np.asarray(stored))


@dataclass(frozen=True, slots=True)
class EmbeddingRow:
    id: int
    token: str
    """Its spelling in the vocabulary."""
    text: str
    """What it stands for. A byte that belongs to no character is written as in `\\xe2`."""
    norm: float
    vector: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Neighbour:
    id: int
    token: str
    text: str
    cosine: float | None
    """None if either vector has no direction: it is all zeros, or not finite."""


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    id: int
    token: str
    text: str
    by_vector: tuple[Neighbour, ...]
    """Highest cosine first."""
    by_id: tuple[Neighbour, ...]
    """Closest ID first, and the lower of two."""


@dataclass(frozen=True, slots=True)
class EmbeddedText:
    tokenizer: str
    weights: str
    tensor: str
    dtype: str
    toy: bool
    vocab_size: int
    table_rows: int
    width: int
    token_count: int
    """Of the whole text, of which `rows` may be only the start."""
    rows: tuple[EmbeddingRow, ...]
    neighbours: tuple[Neighbourhood, ...]
    notes: tuple[str, ...]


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
        scores = _cosines(self.table, id, others)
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
        order = _permutation(new_ids, self.tokenizer.vocab_size)
        old_ids = np.concatenate([np.argsort(order), np.arange(len(order), self.table.rows)])
        places = old_ids if self.table._places is None else self.table._places[old_ids]  # no row is copied
        return Embeddings(_renumbered_tokenizer(self.tokenizer, order), replace(self.table, _places=places))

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
    return Embeddings(tokenizer, _open_table(found))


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


def _cosines(table: EmbeddingTable, id: int, others: Ids) -> NDArray[np.float32]:
    """Of row `id` with each of `others`, a block of rows at a time. NaN where a vector has no direction."""
    found = [np.empty(0, np.float32)]
    with np.errstate(all="ignore"):
        query = table.vectors([id])
        direction = query[0] / _norms(query)
        for block in _blocks(others, table.width):
            vectors = table.vectors(block)
            # Unlike a matrix product, this rounds a row the same way wherever in its block it lies.
            found.append(np.einsum("ij,j->i", vectors, direction) / _norms(vectors))
    return np.clip(np.concatenate(found), -1, 1)


def _norms(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.where(np.isfinite(norms) & (norms > 0), norms, np.float32("nan"))


def _permutation(new_ids: Mapping[int, int] | Iterable[int], size: int) -> list[int]:
    """The new ID for each old one."""
    rule = f"new_ids must give each ID from 0 to {size - 1} one new ID in that range, and no two the same"
    if not isinstance(new_ids, Iterable):
        raise InputError(f"{rule}; pass a list or a dict, not {new_ids!r:.60}")
    moves = dict(new_ids) if isinstance(new_ids, Mapping) else dict(enumerate(new_ids))
    if not isinstance(new_ids, Mapping) and len(moves) != size:
        raise InputError(f"{rule}; pass {size:,} IDs, not {len(moves):,}")
    for id in (*moves, *moves.values()):
        if not (isinstance(id, Integral) and 0 <= int(id) < size):
            raise InputError(f"{rule}; take out {id!r:.60}")
    order = [int(moves.get(id, id)) for id in range(size)]
    if unused := set(range(size)) - set(order):
        raise InputError(f"{rule}; two share an ID, so give one of them {min(unused)}")
    return order


def _renumbered_tokenizer(tokenizer: Tokenizer, order: list[int]) -> Tokenizer:
    spec = tokenizer._engine.spec
    if isinstance(spec.model, RankBpe):
        ranks = [
            order[id]
            for token, id in sorted(spec.model.vocab.items(), key=lambda item: item[1])
            if len(token) > 1
        ]
        if ranks != sorted(ranks):
            raise UnsupportedError(
                f"{tokenizer.name} merges in order of ID, so reordering its tokens would change its splits; "
                "save it as tokenizer.json, which lists the merges, and renumber that"
            )
    runner = engine.from_spec(renumbered(spec, dict(enumerate(order))), "renumbered")
    return Tokenizer(runner, f"renumbered {tokenizer.name}")
