"""A progress bar for long runs over bytes of input: how far, how fast, and the time left."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def byte_progress(stream: TextIO | None) -> Iterator[Callable[[int, int | None], None] | None]:
    """Gives a function to call with the bytes done and their total; or None if `stream` is no terminal.

    The first call gives what an earlier run did, which does not count towards the speed.
    """
    if stream is None or not stream.isatty():
        yield None
        return
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console.Console(file=stream),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
    )

    def update(done: int, total: int | None) -> None:
        if bar.task_ids:
            bar.update(bar.task_ids[0], completed=done)
        else:
            bar.add_task("", completed=done, total=total)

    with bar:
        yield update
