"""Deal one job's encoded documents into shards: end each, hold some out, and start a new shard when due.

Which shard a document goes to depends on its place in the job, never on how documents were batched. All the
work is on whole arrays, and the large ones are used again, since fresh pages cost more than filling them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from piecework.shards import layouts
from piecework.shards.manifest import StoredShard
from piecework.shards.writing import ShardWriter

_GOLDEN = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_ROOT_TWO = 0x6A09E667F3BCC909  # 2**64 times the fraction of the square root of two
_NO_ENDS = np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Rules:
    format: str
    dtype: str
    eod_id: int | None
    val_fraction: float
    most_tokens: int
    """The document that brings train and val together to this many is the last of their shards."""


def held_out(job: int, first: int, count: int, fraction: float) -> NDArray[np.bool_]:
    """Which of a job's documents, from number `first` on, go to "val".

    Multiples of the golden ratio fall evenly and with no period, so even a short run is close to `fraction`.
    """
    numbers = np.arange(first + 1, first + count + 1, dtype=np.uint64)
    return numbers * np.uint64(_GOLDEN) + np.uint64(job * _ROOT_TWO % 2**64) < np.uint64(
        int(fraction * 2**64)
    )


class Cutter:
    """Writes in `folder`, from the job's `step` and `document` on. `on_full` gets each step but the last."""

    def __init__(
        self,
        rules: Rules,
        folder: str,
        job: int,
        step: int,
        document: int,
        on_full: Callable[[tuple[StoredShard, ...]], None],
    ) -> None:
        self._rules, self._folder, self._job, self._on_full = rules, folder, job, on_full
        self._step, self._document = step, document
        self._tokens = 0
        self._inside_document = False
        self._writers: dict[str, ShardWriter] = {}
        self._room: NDArray[Any] = np.empty(0, layouts.stored(rules.dtype))
        self._mask: NDArray[np.bool_] = np.empty(0, np.bool_)

    def add_documents(self, ids: NDArray[np.uint32], ends: NDArray[np.int64]) -> None:
        """Whole documents, which end at `ends`. The first may be the rest of what `add_block` began."""
        data, ends = self._ended(ids, ends)
        while len(ends):
            self._make_room()
            count = min(int(np.searchsorted(ends, self._rules.most_tokens - self._tokens)) + 1, len(ends))
            size = int(ends[count - 1])
            self._deal(data[:size], ends[:count])
            self._inside_document = False
            self._document += count
            self._tokens += size
            data, ends = data[size:], ends[count:] - size

    def add_block(self, ids: NDArray[np.uint32]) -> None:
        """Some of a document that goes on."""
        self._make_room()
        self._inside_document = True
        held = held_out(self._job, self._document, 1, self._rules.val_fraction)[0]
        self._writer("val" if held else "train").add(self._narrowed(ids), _NO_ENDS)
        self._tokens += len(ids)

    def finish(self) -> tuple[StoredShard, ...]:
        """Complete the shards that are open. A split without documents has none."""
        shards = tuple(self._writers[split].finish() for split in layouts.SPLITS if split in self._writers)
        self.close()
        return shards

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()

    def _make_room(self) -> None:
        if self._tokens >= self._rules.most_tokens and not self._inside_document:
            self._on_full(self.finish())
            self._step, self._tokens = self._step + 1, 0

    def _deal(self, data: NDArray[Any], ends: NDArray[np.int64]) -> None:
        held = held_out(self._job, self._document, len(ends), self._rules.val_fraction)
        if not held.any():
            self._writer("train").add(data, ends)
            return
        lengths = np.diff(ends, prepend=0)
        for split, chosen in (("train", ~held), ("val", held)):
            if chosen.any():
                self._writer(split).add(data[np.repeat(chosen, lengths)], np.cumsum(lengths[chosen]))

    def _writer(self, split: str) -> ShardWriter:
        if split not in self._writers:
            number, rules = f"{self._job:05}-{self._step:04}", self._rules
            self._writers[split] = ShardWriter(self._folder, split, number, rules.format, rules.dtype)
        return self._writers[split]

    def _ended(
        self, ids: NDArray[np.uint32], ends: NDArray[np.int64]
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The IDs as they are stored, with the end-of-document token after each document."""
        if self._rules.eod_id is None:
            return self._narrowed(ids), ends
        places = ends + np.arange(len(ends))
        data = self._reserve(len(ids) + len(ends))
        is_text = self._mask[: len(data)]
        is_text[places] = False
        data[is_text] = ids
        is_text[places] = True
        data[places] = self._rules.eod_id
        return data, places + 1

    def _narrowed(self, ids: NDArray[np.uint32]) -> NDArray[Any]:
        if ids.dtype == self._room.dtype:
            return ids
        data = self._reserve(len(ids))
        data[:] = ids
        return data

    def _reserve(self, size: int) -> NDArray[Any]:
        if size > len(self._room):
            self._room = np.empty(size + size // 2, self._room.dtype)
            self._mask = np.ones(len(self._room), np.bool_)
        return self._room[:size]
