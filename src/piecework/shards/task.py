"""Turn one job into shards. The same task runs here and on a cluster's workers.

One thread reads, one writes, and two batches are encoded at a time, so that no core waits for the end of a
batch. The task starts after the last step that has a receipt, and running it twice at once is harmless: both
runs put the same bytes in place.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from piecework import corpus
from piecework.batch import Batch as Rows
from piecework.corpus import Batch
from piecework.corpus.account import Account
from piecework.corpus.overlap import ahead, behind, lanes
from piecework.engine.threads import usable_cores
from piecework.shards.cutting import Cutter, Rules
from piecework.shards.jobs import Job
from piecework.shards.journal import Journal, Receipt, is_complete, writing_to
from piecework.shards.manifest import StoredShard
from piecework.shards.recipes import ShardOptions
from piecework.tokenizer import Tokenizer

_LEAST_CHARACTERS = 1 << 18
_MOST_DOCUMENTS = 1 << 16


@dataclass(slots=True)
class Report:
    receipts: list[Receipt]
    account: Account = field(default_factory=Account)


@dataclass(frozen=True, slots=True)
class Task:
    tokenizer: Tokenizer
    settings: ShardOptions
    rules: Rules
    journal: Journal
    folder: str
    advance: Callable[[int], None] | None = None
    """Is told of input bytes as they are taken up. It cannot go to a cluster."""

    def __call__(self, job: Job) -> Report:
        return self._begin(job)()

    def in_turn(self, jobs: Iterable[Job]) -> Generator[tuple[int, Report], None, None]:
        """As `corpus.running.run` does in this process, but a job starts while the last one syncs."""
        with ThreadPoolExecutor(1, "piecework-sync") as pool:
            ending: dict[int, Future[Report]] = {}
            for index, job in enumerate(jobs):
                ending[index] = pool.submit(self._begin(job))
                if index:
                    yield index - 1, ending.pop(index - 1).result()
            yield from ((index, last.result()) for index, last in ending.items())

    def _begin(self, job: Job) -> Callable[[], Report]:
        """Write the job's shards. The call that this returns must follow: it puts the last in place."""
        with writing_to(self.folder), ExitStack() as stack:
            attempt = stack.enter_context(self.journal.attempt())
            report = Report(receipts := self.journal.done(job.number))
            if is_complete(receipts):
                return lambda: report
            written = sum(shard.documents for receipt in receipts for shard in receipt.shards)

            def record(shards: tuple[StoredShard, ...], bad_records: int | None = None) -> None:
                receipt = Receipt(shards, bad_records)
                self.journal.record(attempt, job.number, len(receipts), receipt)
                receipts.append(receipt)

            cutter = Cutter(self.rules, attempt, job.number, len(receipts), written, record)
            self._write(job, _read(job, written, report.account), stack.enter_context(closing(cutter)))
            still_open = stack.pop_all()

        def end() -> Report:
            with writing_to(self.folder), still_open:
                record(cutter.finish(), report.account.bad_records)
            return report

        return end

    def _write(self, job: Job, read: Iterator[Batch], cutter: Cutter) -> None:
        # A thread that waits on a pipe could not be stopped.
        piped = any(part.size is None for part in job.parts)
        threads = self.settings.threads or usable_cores()
        with (
            closing(_gathered(read)) as batches,
            closing(batches if piped else ahead(batches)) as ready,
            lanes(min(threads, 2), "encode") as encoders,
            behind() as later,
        ):
            for call in self._encoded(self._counted(ready), cutter, encoders, threads):
                later(call)

    def _counted(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if self.advance:
                self.advance(batch.consumed)
            yield batch

    def _encoded(
        self, batches: Iterator[Batch], cutter: Cutter, encoders: Executor, threads: int
    ) -> Iterator[Callable[[], None]]:
        """The calls that write the batches' IDs."""
        add, parse = self.settings.add_special, self.settings.parse_special
        encode = partial(
            self.tokenizer.encode_batch, add_special=add, parse_special=parse, threads=-(-threads // 2)
        )

        def write(encoding: Future[Rows]) -> None:
            rows = encoding.result()
            cutter.add_documents(rows.ids, rows.row_starts[1:])

        for batch in batches:
            if batch.continues:
                blocks = corpus.blocks_of(batch, batches)
                for ids in self.tokenizer.encode_blocks(
                    blocks, add_special=add, parse_special=parse, threads=threads
                ):
                    yield partial(cutter.add_block, ids)
                yield partial(cutter.add_documents, np.empty(0, np.uint32), np.zeros(1, np.int64))
            elif batch.documents:
                yield partial(write, encoders.submit(encode, batch.documents))


def _read(job: Job, written: int, account: Account) -> Iterator[Batch]:
    """The job's batches, less their first `written` documents."""
    for part in job.parts:
        for batch in corpus.read(part):
            account.take(batch.notes, batch.bad)
            if written:
                yield replace(batch, documents=batch.documents[written:], continues=False)
                written -= 0 if batch.continues else min(written, len(batch.documents))
            else:
                yield batch


def _gathered(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """Joins the batches of small files, since each alone would not keep the threads busy."""
    documents: list[str] = []
    consumed = characters = 0
    inside_document = False
    for batch in batches:
        stands_alone = inside_document or batch.continues or batch.consumed >= _LEAST_CHARACTERS
        inside_document = batch.continues
        if not stands_alone:
            documents += batch.documents
            consumed += batch.consumed
            characters += sum(map(len, batch.documents))
        if (stands_alone and (documents or consumed)) or (
            max(characters, consumed) >= _LEAST_CHARACTERS or len(documents) >= _MOST_DOCUMENTS
        ):
            yield Batch(documents, consumed)
            documents, consumed, characters = [], 0, 0
        if stands_alone:
            yield batch
    yield Batch(documents, consumed)
