"""Every test here runs in an empty folder, under the system's caps on memory and processor time."""

import resource
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

MORE_BYTES = 2 << 30
MORE_SECONDS = 60


@contextmanager
def _lowered(kind, most):
    before = resource.getrlimit(kind)
    resource.setrlimit(
        kind, (min(each for each in (most, *before) if each != resource.RLIM_INFINITY), before[1])
    )
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@contextmanager
def _capped(more_bytes=MORE_BYTES, more_seconds=MORE_SECONDS):
    """The caps count from what this process has used so far."""
    handler = signal.signal(signal.SIGXCPU, lambda *_: pytest.fail("out of processor time"))
    try:
        with (
            _lowered(resource.RLIMIT_DATA, psutil.Process().memory_info().data + more_bytes),
            _lowered(resource.RLIMIT_CPU, int(time.process_time()) + 1 + more_seconds),
        ):
            yield
    finally:
        signal.signal(signal.SIGXCPU, handler)


@pytest.fixture(autouse=True)
def capped(tmp_path, monkeypatch):
    """Call it for tighter caps."""
    monkeypatch.chdir(tmp_path)
    with _capped():
        yield _capped
