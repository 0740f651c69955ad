"""Turn one share of a corpus into shards. The same task runs here and on a cluster's workers.

One thread reads, one writes, one syncs or uploads the last full shard, and two batches are encoded at a time.
Running a task twice, even at once, is harmless: both runs put the same bytes in place.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from piecework.batch import Batch as Rows
from piecework.corpus import Batch, Share
from piecework.corpus.model import BadRecord, Note
from piecework.corpus.overlap import ahead, behind, lanes
from piecework.engine.blocks import encode_blocks
from piecework.engine.packed import Packed
from piecework.engine.threads import usable_cores
from piecework.errors import InputError
from piecework.shards import chats
from piecework.shards.cutting import Cutter, Ending, Rehearsal, Rules
from piecework.shards.journal import Run
from piecework.shards.manifest import Step
from piecework.shards.marks import Digest, Marks, marked
from piecework.tokenizer import Tokenizer

_LEAST_CHARACTERS = 1 << 18
_MOST_DOCUMENTS = 1 << 16
_WAITING = 3
"""Batches that are being encoded, or wait to be written."""

_Marked = Iterator[tuple[Batch, Marks]]


class Job(NamedTuple):
    """What is known of a share before it is written."""

    stamp: str
    kept: dict[int, Step]
    """The steps that are in place already, by the number of documents before each."""

    @property
    def is_complete(self) -> bool:
        return any(step.is_last and step.number == len(self.kept) - 1 for step in self.kept.values())


@dataclass(frozen=True, slots=True)
class Encoder:
    tokenizer: Tokenizer
    rules: Rules
    add_special: bool
    parse_special: bool
    threads: int | None

    def lanes(self) -> AbstractContextManager[Executor]:
        return lanes(min(self.threads or usable_cores(), 2), "encode")

    def rehearse(self, found: Mapping[int, list[Step]], share: Share, batches: Iterator[Batch]) -> list[Step]:
        """The share's steps, up to the first gap that a fresh run would end elsewhere."""
        steps = found[share.number]
        starts = accumulate((step.documents for step in steps), initial=0)
        kept = {start: step for start, step in zip(starts, steps, strict=False) if not step.is_gap}
        cut: deque[Step] = deque()
        cutter = Rehearsal(self.rules, "", share.number, count(), lambda ending: cut.append(ending()))
        confirmed = []
        with self.lanes() as encoders:
            calls = self.calls(_without(kept, marked(batches), share), cutter, encoders)
            for step in steps:
                while step.is_gap and not cut and (call := next(calls, None)):
                    call()
                if step.is_gap and not (cut and cut[0].digest == step.digest):
                    break
                confirmed.append(cut.popleft() if step.is_gap else step)
        return confirmed

    def calls(self, batches: _Marked, cutter: Cutter, encoders: Executor) -> Iterator[Callable[[], None]]:
        """The calls that write the batches' IDs."""
        add, parse, threads = self.add_special, self.parse_special, self.threads or usable_cores()
        encode = partial(
            self.tokenizer.encode_batch, add_special=add, parse_special=parse, threads=-(-threads // 2)
        )

        def write(marks: Marks, encoding: Future[Rows]) -> None:
            rows = encoding.result()
            cutter.add_documents(marks, rows.ids, rows.row_starts[1:])

        marks: Marks

        def blocks(batch: Batch) -> Iterator[str | Packed]:
            nonlocal marks
            while True:
                yield batch.documents if isinstance(batch.documents, Packed) else batch.documents[0]
                if not batch.continues:
                    return
                batch, marks = next(batches)

        for batch, marks in batches:
            if batch.continues:
                for ids in encode_blocks(self.tokenizer._engine, blocks(batch), add, parse, threads):
                    yield partial(cutter.add_block, ids)
                yield partial(cutter.add_documents, marks, np.empty(0, np.uint32), np.zeros(1, np.int64))
            elif batch.documents:
                yield partial(write, marks, encoders.submit(encode, batch.documents))
            elif batch.records:
                yield partial(cutter.add_documents, marks, *chats.joined(batch.records))


@dataclass(frozen=True, slots=True)
class Task:
    encoder: Encoder
    run: Run
    jobs: Mapping[int, Job]

    def __call__(self, share: Share, batches: Iterator[Batch]) -> list[Step]:
        return self.begin(share, batches)()

    def begin(self, share: Share, batches: Iterator[Batch]) -> Callable[[], list[Step]]:
        """Write the share's shards. The call that this returns must follow: it gives the new steps."""
        stamp, kept = self.jobs[share.number]
        steps: list[Step] = []
        bad = 0

        def counted() -> Iterator[Batch]:
            nonlocal bad
            for batch in batches:
                bad += len(batch.bad)
                yield batch

        def record(ending: Ending, bad_records: int | None = None) -> None:
            steps.append(replace(ending(), stamp=stamp, bad_records=bad_records))
            self.run.record(attempt, steps[-1])

        with self.run.store.writing(), ExitStack() as stack:
            attempt = stack.enter_context(self.run.attempt())
            taken = {step.number for step in kept.values()}
            numbers = (number for number in count() if number not in taken)
            with behind(1, "store") as store:
                cutter = Cutter(self.encoder.rules, attempt, share.number, numbers, partial(store, record))
                stack.callback(cutter.close)
                with self.encoder.lanes() as encoders, behind(_WAITING, "write") as later:
                    for call in self.encoder.calls(
                        _without(kept, marked(counted()), share), cutter, encoders
                    ):
                        later(call)
            still_open = stack.pop_all()

        def end() -> list[Step]:
            with self.run.store.writing(), still_open:
                if not any(step.is_last for step in kept.values()):
                    record(cutter.end_step(), bad)
            return steps

        return end


def _without(kept: Mapping[int, Step], batches: _Marked, share: Share) -> _Marked:
    """`batches`, less the documents of the steps that are kept."""
    coming = deque(start for start in sorted(kept) if kept[start].documents)
    passed, seen = 0, Digest()
    for batch, marks in batches:
        if batch.continues and not (coming and coming[0] <= passed):
            yield batch, marks
        at = 0
        while at < len(marks):
            start = coming[0] if coming else passed + len(marks)
            stop = start if passed < start else start + kept[start].documents
            some = slice(at, min(at + stop - passed, len(marks)))
            if passed >= start:
                seen.add(marks[some])
                if seen.whole == kept[start].digest:
                    coming.popleft()
                    seen = Digest()
                elif seen.documents == kept[start].documents:
                    raise _unsteady(share)
            elif len(marks[some]) == len(marks):  # a slice would unpack the texts
                yield batch, marks
            else:
                yield (
                    replace(batch, documents=batch.documents[some], records=batch.records[some]),
                    marks[some],
                )
            passed, at = passed + some.stop - at, some.stop
    if coming:
        raise _unsteady(share)


def _unsteady(share: Share) -> InputError:
    return InputError(
        f"{share.parts[0].name} gave other documents when it was read again",
        "once it is stable, tokenize it into an empty folder",
    )


def read_ahead(reader: chats.ChatReader, share: Share) -> Generator[Batch, None, None]:
    # A thread that waits on a pipe could not be stopped, and a caller's generator may need this thread.
    piped = any(part.size is None for part in share.parts)
    with (
        closing(_gathered(reader.batches(share))) as batches,
        closing(batches if piped else ahead(batches)) as ready,
    ):
        yield from ready


def _gathered(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """Joins the batches of small files, since each alone would not keep the threads busy."""
    documents: list[str] = []
    bad: list[BadRecord] = []
    notes: list[Note] = []
    consumed = characters = 0
    inside_document = False
    for batch in batches:
        stands_alone = (
            inside_document or batch.continues or bool(batch.records) or batch.consumed >= _LEAST_CHARACTERS
        )
        inside_document = batch.continues
        if not stands_alone:
            documents += batch.documents
            bad += batch.bad
            notes += batch.notes
            consumed += batch.consumed
            characters += sum(map(len, batch.documents))
        if (stands_alone and (documents or consumed or bad or notes)) or (
            max(characters, consumed) >= _LEAST_CHARACTERS or len(documents) + len(bad) >= _MOST_DOCUMENTS
        ):
            yield Batch(documents, consumed, bad=tuple(bad), notes=tuple(notes))
            documents, bad, notes, consumed, characters = [], [], [], 0, 0
        if stands_alone:
            yield batch
    yield Batch(documents, consumed, bad=tuple(bad), notes=tuple(notes))
