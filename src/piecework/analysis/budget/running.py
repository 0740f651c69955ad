"""Go over a log's parts, here or in worker processes. They are merged in order, so results are alike."""

from __future__ import annotations

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import get_context

from piecework.analysis.budget.framing import RENDERING
from piecework.analysis.budget.prefixes import Blocks, PrefixTable
from piecework.analysis.budget.tally import Replay, Tally
from piecework.corpus import Part
from piecework.corpus.logs import LogBatch, read_log
from piecework.engine.word_caches import word_caches_within
from piecework.errors import LimitError

PART_BYTES = 8 << 20
_CACHE_BYTES = 40 << 20
"""For each process that shares a log."""
Progress = Callable[[int, int | None], None]

_replay: list[Replay] = []
"""In a worker: the task, which is sent only once."""


def run_parts(
    replay: Replay, parts: Sequence[Part], table: PrefixTable, workers: int, progress: Progress | None
) -> Tally:
    total = sum(part.size or 0 for part in parts)
    known = None if any(part.size is None for part in parts) else total
    tally, done = replay.empty(), 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, known)

    def watched(batches: Iterable[LogBatch]) -> Iterator[LogBatch]:
        for batch in batches:
            yield batch
            advance(batch.consumed)

    def rendering(part: Part) -> int:
        return RENDERING * part.size // total if part.size else RENDERING

    advance(0)
    # A worker holds its part's blocks until it ends, so a file that could not be divided is streamed here.
    # This process takes its turn too, which saves the memory of one more.
    remote = deque((index, part) for index, part in enumerate(parts) if part.span and index % workers)
    alone = replace(replay, threads=1) if remote else replay
    pending: dict[int, Future[tuple[Tally, list[Blocks]]]] = {}
    pool = None
    stack = ExitStack()
    try:
        if remote:
            stack.enter_context(word_caches_within(_CACHE_BYTES))
            pool = ProcessPoolExecutor(workers - 1, get_context("spawn"), _start, (alone,))
        for index, part in enumerate(parts):
            while pool and remote and len(pending) < workers:
                place, later = remote.popleft()
                pending[place] = pool.submit(_work, later, place, rendering(later))
            tally.account.take(part.notes)
            if index in pending:
                result, blocks = pending.pop(index).result()
                for each in blocks:
                    table.add(each)
                advance(part.size or 0)
            else:
                result = alone.run(watched(read_log(part)), index, rendering(part), table.add)
            tally.merge(result)
    except BrokenProcessPool as error:
        raise LimitError(
            "a worker process ended early, perhaps for want of memory; use one worker"
        ) from error
    finally:
        stack.close()
        if pool:
            pool.shutdown(cancel_futures=True)
    return tally


def _start(replay: Replay) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _replay.append(replay)


def _work(part: Part, index: int, rendering: int) -> tuple[Tally, list[Blocks]]:
    blocks: list[Blocks] = []
    with word_caches_within(_CACHE_BYTES):
        return _replay[0].run(read_log(part), index, rendering, blocks.append), blocks
