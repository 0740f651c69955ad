"""The one way to run a task over the parts of a corpus: here, in worker processes, or on a cluster."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from typing import Any, TypeVar

from piecework.errors import LimitError, Remedy

P = TypeVar("P")
R = TypeVar("R")

_task: list[Callable[[Any], Any]] = []
"""In a worker process: the task, which is sent only once."""


def run(
    task: Callable[[P], R],
    parts: Sequence[P],
    *,
    here: Callable[[P], R],
    divided: Callable[[P], object],
    arrived: Callable[[P], None],
    workers: int,
    scheduler: str | None,
) -> Generator[R, None, None]:
    """The result for each of `parts`, in order. `here` stands for `task` in this process.

    A cluster takes every part. Otherwise those that are `divided` go in turn to `workers` processes, of which
    this is one: that saves the memory of one more. `arrived` is told of each result from elsewhere.
    """
    away = [
        index
        for index, part in enumerate(parts)
        if scheduler is not None or (index % workers and divided(part))
    ]
    sent = [parts[index] for index in away]
    elsewhere: AbstractContextManager[Iterator[tuple[int, R]]]
    if scheduler is not None:
        from piecework.corpus.cluster import on_cluster

        elsewhere = closing(on_cluster(task, sent, scheduler))
    elif sent:
        elsewhere = _in_processes(task, sent, workers - 1)
    else:
        yield from map(here, parts)
        return
    awaited, ready = set(away), dict[int, R]()
    with elsewhere as results:
        for index, part in enumerate(parts):
            while index in awaited and index not in ready:
                place, result = next(results)
                ready[away[place]] = result
                arrived(sent[place])
            yield ready.pop(index) if index in awaited else here(part)


@contextmanager
def _in_processes(task: Callable[[P], R], parts: list[P], count: int) -> Iterator[Iterator[tuple[int, R]]]:
    """Work starts at once, and stays only a few parts ahead of the results that have been taken."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    def results() -> Iterator[R]:
        while pending:
            result = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield result

    pool = ProcessPoolExecutor(count, get_context("spawn"), _start, (task,))
    try:
        submitted = (pool.submit(_work, part) for part in parts)
        pending = deque(islice(submitted, count + 1))
        yield enumerate(results())
    except BrokenProcessPool as error:
        raise LimitError(
            "a worker process ended early, perhaps for want of memory", Remedy("try", "workers", 1)
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(task: Callable[[Any], Any]) -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _task.append(task)


def _work(part: Any) -> Any:
    return _task[0](part)
