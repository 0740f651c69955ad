"""An embedding table on disk: mapped, read a few rows at a time, and written again."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from piecework.catalog import weights
from piecework.errors import FileAccessError, InputError, Remedy
from piecework.files import StrPath, replacing
from piecework.formats.safetensors import Matrix, damaged, find_matrix, header_of

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_BLOCK_NUMBERS = 2**20

Ids = NDArray[np.intp]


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
            for block in blocks(np.arange(self.rows), self.width):
                file.write(self._take(block).tobytes())

    def _take(self, ids: Ids) -> NDArray[Any]:
        return self._stored[ids if self._places is None else self._places[ids]]


def blocks(ids: Ids, width: int) -> Iterator[Ids]:
    """`ids` in runs whose rows take a few megabytes."""
    step = max(_BLOCK_NUMBERS // width, 1)
    return (ids[start : start + step] for start in range(0, len(ids), step))


def reordered(table: EmbeddingTable, old_ids: Ids) -> EmbeddingTable:
    """The table whose row `i` is row `old_ids[i]` of this one. No row is copied."""
    return replace(table, _places=old_ids if table._places is None else table._places[old_ids])


def open_table(found: weights.Weights) -> EmbeddingTable:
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
    toy = os.path.realpath(found.path) == os.path.realpath(weights.TOY_FILE)
    return EmbeddingTable(found.label, matrix.name, matrix.dtype, toy, np.asarray(stored))
