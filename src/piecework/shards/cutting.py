"""Deal one job's documents to "train" and "val", and cut them into steps, each with a shard for either.

Where a step ends depends on the documents alone, never on how they were batched. All the work is on whole
arrays, and the large ones are used again, since fresh pages cost more than filling them.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from piecework.shards import chats, layouts
from piecework.shards.arrays import little_endian
from piecework.shards.layouts import ShardWriter
from piecework.shards.manifest import Step
from piecework.shards.marks import Digest, Marks, held_out

_NO_ENDS = np.empty(0, np.int64)

Ending = Callable[[], Step]
"""Completes a step's files and waits for the disk. Any thread may call it, until the cutter is closed."""


@dataclass(frozen=True, slots=True)
class Rules:
    format: str
    dtype: str
    eod_id: int | None
    val_fraction: float
    most_tokens: int
    """The document that brings train and val together to this many is the last of their shards."""
    chat_eod_id: int | None = None
    """What follows a chat, in place of `eod_id`."""
    unknown_id: int | None = None


class Cutter:
    """Writes in `folder` the steps that have these `numbers`. `on_full` gets each ending but the last."""

    def __init__(
        self, rules: Rules, folder: str, job: int, numbers: Iterator[int], on_full: Callable[[Ending], None]
    ) -> None:
        self._rules, self._folder, self._job, self._on_full = rules, folder, job, on_full
        self._numbers, self._number = numbers, next(numbers)
        self._tokens = self._unknown = 0
        self._digest = Digest()
        self._masked: bool | None = None
        self._writers: dict[str, ShardWriter] = {}
        self._files = ExitStack()
        self._undecided: IO[bytes] | None = None
        """The start of a long document, whose split only its end will tell."""
        self._room: NDArray[Any] = np.empty(0, little_endian(rules.dtype))
        self._is_text: NDArray[np.bool_] = np.empty(0, np.bool_)

    def add_documents(
        self,
        marks: Marks,
        ids: NDArray[np.uint32],
        ends: NDArray[np.int64],
        mask: NDArray[np.bool_] | None = None,
    ) -> None:
        """Whole documents, which end at `ends`. The first may be the rest of what `add_block` began."""
        self._hold_to(masked=mask is not None)
        eod_id = self._rules.eod_id if mask is None else self._rules.chat_eod_id
        if mask is not None and eod_id is not None:
            mask = np.insert(mask, ends, False)
        data, ends = self._ended(ids, ends, eod_id)
        while len(ends):
            count = min(int(np.searchsorted(ends, self._rules.most_tokens - self._tokens)) + 1, len(ends))
            size = int(ends[count - 1])
            held = held_out(marks[:count], self._rules.val_fraction)
            self._deal(held, data[:size], ends[:count], None if mask is None else mask[:size])
            self._digest.add(marks[:count])
            self._count(data[:size])
            if eod_id is not None and eod_id == self._rules.unknown_id:
                self._unknown -= count
            if self._tokens >= self._rules.most_tokens:
                self._on_full(self.end_step())
            data, ends, marks = data[size:], ends[count:] - size, marks[count:]
            mask = None if mask is None else mask[size:]

    def add_block(self, ids: NDArray[np.uint32]) -> None:
        """Some of a document that goes on."""
        self._hold_to(masked=False)
        self._count(data := self._narrowed(ids))
        if self._rules.val_fraction:
            self._undecided = self._undecided or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._undecided.write(data.tobytes())
        else:
            self._writer("train").add(data, _NO_ENDS)

    def end_step(self) -> Ending:
        """A split without documents has no shard."""
        writers = [self._writers.pop(split) for split in layouts.SPLITS if split in self._writers]
        seen = self._digest
        step = Step(
            self._job, self._number, seen.documents, seen.whole, seen.first, seen.sample, self._unknown, ()
        )
        self._number, self._digest, self._tokens, self._unknown = next(self._numbers), Digest(), 0, 0
        return lambda: replace(step, shards=tuple(writer.finish() for writer in writers))

    def close(self) -> None:
        self._files.close()
        if self._undecided:
            self._undecided.close()

    def _count(self, data: NDArray[Any]) -> None:
        self._tokens += len(data)
        if self._rules.unknown_id is not None:
            self._unknown += int(np.count_nonzero(data == self._rules.unknown_id))

    def _hold_to(self, *, masked: bool) -> None:
        if self._masked not in (None, masked):
            raise chats.mixed()
        self._masked = masked

    def _deal(
        self,
        held: NDArray[np.bool_],
        data: NDArray[Any],
        ends: NDArray[np.int64],
        mask: NDArray[np.bool_] | None,
    ) -> None:
        if self._undecided:
            with self._undecided as start:
                start.seek(0)
                while block := start.read(1 << 20):
                    self._writer("val" if held[0] else "train").add(
                        np.frombuffer(block, data.dtype), _NO_ENDS
                    )
            self._undecided = None
        if not held.any():
            self._writer("train").add(data, ends, mask)
            return
        lengths = np.diff(ends, prepend=0)
        for split, chosen in (("train", ~held), ("val", held)):
            if chosen.any():
                kept = np.repeat(chosen, lengths)
                self._writer(split).add(
                    data[kept], np.cumsum(lengths[chosen]), None if mask is None else mask[kept]
                )

    def _writer(self, split: str) -> ShardWriter:
        if split not in self._writers:
            number, rules = f"{self._job:05}-{self._number:04}", self._rules
            self._writers[split] = ShardWriter(
                self._folder, split, number, rules.format, rules.dtype, bool(self._masked)
            )
            self._files.callback(self._writers[split].close)
        return self._writers[split]

    def _ended(
        self, ids: NDArray[np.uint32], ends: NDArray[np.int64], eod_id: int | None
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The IDs as they are stored, with the end-of-document token after each document."""
        if eod_id is None:
            return self._narrowed(ids), ends
        places = ends + np.arange(len(ends))
        data = self._reserve(len(ids) + len(ends))
        is_text = self._is_text[: len(data)]
        is_text[places] = False
        data[is_text] = ids
        is_text[places] = True
        data[places] = eod_id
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
            self._is_text = np.ones(len(self._room), np.bool_)
        return self._room[:size]


class Rehearsal(Cutter):
    """Finds where steps end, and writes nothing."""

    def add_block(self, ids: NDArray[np.uint32]) -> None:
        self._count(ids)

    def _deal(self, *_: Any) -> None:
        pass
