"""Replay a log's parts. They are merged in order, so the result does not depend on the workers."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from piecework.analysis.budget.framing import RENDERING
from piecework.analysis.budget.prefixes import Blocks, PrefixTable
from piecework.analysis.budget.tally import Replay, Tally
from piecework.corpus import Corpus, Progress, Share, Texts
from piecework.corpus.logs import LogBatch, plan_log, read_log
from piecework.engine.word_caches import word_caches_within

PART_BYTES = 8 << 20
_CACHE_BYTES = 40 << 20
"""For each process that shares a log."""


def replayed(
    replay: Replay, corpus: Corpus, table: PrefixTable, workers: int, progress: Progress | None
) -> Tally:
    """`Texts` in the corpus hold the batches of a log that is in memory."""
    shares = corpus.divide(PART_BYTES, plan=plan_log)
    shared = workers > 1 and any(share.is_divided for share in shares)
    size = sum(share.size for share in shares)
    task = _Task(replace(replay, threads=1) if shared else replay, size, shared, table)
    tally = replay.empty()
    with closing(corpus.map(task, shares, read=_read, workers=workers, progress=progress)) as results:
        for result, blocks in results:
            for each in blocks:
                table.add(each)
            tally.merge(result)
    return tally


def _read(share: Share) -> Generator[LogBatch, None, None]:
    for part in share.parts:
        yield from part.texts if isinstance(part, Texts) else read_log(part)


@dataclass(frozen=True, slots=True)
class _Task:
    replay: Replay
    log_bytes: int
    shared: bool
    table: PrefixTable | None = None
    """It stays in this process. A worker holds its part's blocks, and returns them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Task, (self.replay, self.log_bytes, self.shared)

    def __call__(self, share: Share, batches: Iterator[LogBatch]) -> tuple[Tally, list[Blocks]]:
        blocks: list[Blocks] = []
        rendering = RENDERING * share.size // self.log_bytes if share.size else RENDERING
        add = blocks.append if self.table is None else self.table.add
        with word_caches_within(_CACHE_BYTES) if self.shared else nullcontext():
            return self.replay.run(batches, share.number, rendering, add), blocks
