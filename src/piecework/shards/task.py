"""Turn one job into shards. The same task runs here and on a cluster's workers.

One thread reads, the caller's encodes on every core, and a third writes. The task starts after the last step
that has a receipt, and running it twice at once is harmless: both runs put the same bytes in place.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from piecework import corpus
from piecework.corpus import BadRecord, Batch, Note
from piecework.shards.cutting import Cutter, Rules
from piecework.shards.jobs import Job
from piecework.shards.journal import Journal, Receipt, is_complete, writing_to
from piecework.shards.manifest import StoredShard
from piecework.shards.overlap import ahead, behind
from piecework.shards.recipes import Settings
from piecework.tokenizer import Tokenizer

EXAMPLES = 5
_LEAST_CHARACTERS = 1 << 19
_MOST_DOCUMENTS = 1 << 16


@dataclass(slots=True)
class Report:
    receipts: list[Receipt]
    bad_records: int = 0
    examples: list[BadRecord] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Task:
    tokenizer: Tokenizer
    settings: Settings
    rules: Rules
    journal: Journal
    folder: str
    advance: Callable[[int], None] | None = None
    """Is told of input bytes as they are taken up. It cannot go to a cluster."""

    def __call__(self, job: Job) -> Report:
        with writing_to(self.folder), self.journal.attempt() as attempt:
            report = Report(self.journal.done(job.number))
            if not is_complete(report.receipts):
                self._write(job, attempt, report)
            return report

    def _write(self, job: Job, attempt: str, report: Report) -> None:
        receipts = report.receipts
        written = sum(shard.documents for receipt in receipts for shard in receipt.shards)

        def record(shards: tuple[StoredShard, ...], bad_records: int | None = None) -> None:
            receipt = Receipt(shards, bad_records)
            self.journal.record(attempt, job.number, len(receipts), receipt)
            receipts.append(receipt)

        with closing(Cutter(self.rules, attempt, job.number, len(receipts), written, record)) as cutter:
            batches = _gathered(_read(job, written, report))
            # A thread that waits on a pipe could not be stopped.
            piped = any(part.size is None for part in job.parts)
            with closing(batches), closing(batches if piped else ahead(batches)) as ready, behind() as later:
                for call in self._encoded(self._counted(ready), cutter):
                    later(call)
            record(cutter.finish(), report.bad_records)

    def _counted(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if self.advance:
                self.advance(batch.consumed)
            yield batch

    def _encoded(self, batches: Iterator[Batch], cutter: Cutter) -> Iterator[Callable[[], None]]:
        """The calls that write the batches' IDs."""
        add, parse, threads = self.settings.add_special, self.settings.parse_special, self.settings.threads
        for batch in batches:
            if batch.continues:
                blocks = corpus.blocks_of(batch, batches)
                for ids in self.tokenizer.encode_blocks(
                    blocks, add_special=add, parse_special=parse, threads=threads
                ):
                    yield partial(cutter.add_block, ids)
                yield partial(cutter.add_documents, np.empty(0, np.uint32), np.zeros(1, np.int64))
            elif batch.documents:
                rows = self.tokenizer.encode_batch(
                    batch.documents, add_special=add, parse_special=parse, threads=threads
                )
                yield partial(cutter.add_documents, rows.ids, rows.row_starts[1:])


def _read(job: Job, written: int, report: Report) -> Iterator[Batch]:
    """The job's batches, less their first `written` documents."""
    for part in job.parts:
        for batch in corpus.read(part):
            report.bad_records += len(batch.bad)
            report.examples += batch.bad[: EXAMPLES - len(report.examples)]
            report.notes += batch.notes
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
        is_block, inside_document = inside_document or batch.continues, batch.continues
        if not is_block:
            documents += batch.documents
            consumed += batch.consumed
            characters += sum(map(len, batch.documents))
        if (is_block and (documents or consumed)) or (
            max(characters, consumed) >= _LEAST_CHARACTERS or len(documents) >= _MOST_DOCUMENTS
        ):
            yield Batch(documents, consumed)
            documents, consumed, characters = [], 0, 0
        if is_block:
            yield batch
    yield Batch(documents, consumed)
