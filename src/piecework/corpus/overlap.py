"""Run the steps of a pipeline at the same time, in threads or processes, with a few items between them.

`ahead` and `behind` keep the order, raise their thread's failure in the caller, and leave no work running.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from piecework.errors import LimitError, Remedy

T = TypeVar("T")

_AHEAD = 2
_task: list[Callable[[Any], Any]] = []
"""In a worker process: the task, which is sent only once."""


@contextmanager
def lanes(count: int, job: str) -> Iterator[Executor]:
    """Threads whose calls are dropped on leaving, unless they have begun."""
    pool = ThreadPoolExecutor(count, f"piecework-{job}")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """`items`, none of which is None, taken by another thread a little before they are asked for."""
    with lanes(1, "read") as pool:
        coming = deque(pool.submit(lambda: next(items, None)) for _ in range(_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(lambda: next(items, None)))
            yield item


@contextmanager
def behind(most: int, job: str) -> Iterator[Callable[..., None]]:
    """Gives a function that has another thread run a call, and returns once at most `most` are unfinished.

    Once a call fails, no later one runs.
    """
    waiting: deque[Future[None]] = deque()
    failed = False

    def attempt(call: Callable[..., None], *arguments: Any) -> None:
        nonlocal failed
        if not failed:
            failed = True
            call(*arguments)
            failed = False

    def later(call: Callable[..., None], *arguments: Any) -> None:
        waiting.append(pool.submit(attempt, call, *arguments))
        if len(waiting) > most:
            waiting.popleft().result()

    with lanes(1, job) as pool:
        yield later
        for future in waiting:
            future.result()


@contextmanager
def in_processes(task: Callable[[Any], T], parts: list[Any], count: int) -> Iterator[Iterator[tuple[int, T]]]:
    """Work starts at once, and stays only a few parts ahead of the results that have been taken."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    def results() -> Iterator[T]:
        while pending:
            result = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield result

    if sys.platform == "win32":
        count = min(count, 61)  # the most that a pool can wait for there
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
