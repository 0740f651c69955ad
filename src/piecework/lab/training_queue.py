"""Trainings: the threads that they run on, apart from every other request, and the latest results."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event, Lock
from typing import Any, NamedTuple, TypeVar

from piecework.errors import LimitError, NotFoundError, PieceworkError
from piecework.lab import limits
from piecework.training.sources import Progress
from piecework.training.sweep import SizeSweep

T = TypeVar("T")


class StoppedError(PieceworkError):
    def __init__(self) -> None:
        super().__init__("this training was stopped, since you started another; use the newer one")


class _Job(NamedTuple):
    future: Future[Any]
    stopped: Event

    def stop(self) -> None:
        self.stopped.set()
        self.future.cancel()


class TrainingQueue:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(limits.TRAININGS_AT_ONCE, "training")
        self._jobs: dict[tuple[str, str], _Job] = {}
        self._runs: dict[tuple[str, str], SizeSweep] = {}
        self._lock = Lock()

    async def work(
        self, visitor: str, lane: str, task: Callable[[Progress], T], left: Callable[[], Awaitable[object]]
    ) -> T:
        """Run `task` in its turn. It is stopped when `left` returns, or by the next task in its lane."""
        key, stopped = (visitor, lane), Event()

        def progress(phase: str, done: float | None) -> None:
            if stopped.is_set():
                raise StoppedError

        if older := self._jobs.pop(key, None):
            older.stop()
        self._check_room(visitor)
        future = self._threads.submit(task, progress)
        job = self._jobs[key] = _Job(future, stopped)
        result, leaving = asyncio.wrap_future(future), asyncio.ensure_future(left())
        either: list[asyncio.Future[Any]] = [result, leaving]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not result.done() or result.cancelled():
                raise StoppedError
            return result.result()
        finally:
            job.stop()
            result.cancel()
            leaving.cancel()
            if self._jobs.get(key) is job:
                del self._jobs[key]

    def keep(self, visitor: str, sweep: SizeSweep) -> str:
        """Past a limit, the result that was used longest ago is forgotten."""
        run = secrets.token_hex(8)
        with self._lock:
            self._runs[visitor, run] = sweep
            own = [key for key in self._runs if key[0] == visitor]
            for key in own[: -limits.OWN_TRAINING_RESULTS]:
                del self._runs[key]
            for key in list(self._runs)[: -limits.HELD_TRAINING_RESULTS]:
                del self._runs[key]
        return run

    def find(self, visitor: str, run: str) -> SizeSweep:
        with self._lock:
            if (sweep := self._runs.pop((visitor, run), None)) is None:
                raise NotFoundError(
                    f"the lab holds no training {run!r} of yours, only the latest; train again"
                )
            self._runs[visitor, run] = sweep
            return sweep

    def _check_room(self, visitor: str) -> None:
        for count, limit, whose in (
            (sum(owner == visitor for owner, _ in self._jobs), limits.OWN_TRAININGS, "you have"),
            (len(self._jobs), limits.QUEUED_TRAININGS, "the lab has"),
        ):
            if count >= limit:
                raise LimitError(
                    f"{whose} {limit:,} trainings under way, the most allowed; try again shortly"
                )
