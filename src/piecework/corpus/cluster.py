"""Run one task on every part of a corpus, on a dask.distributed cluster.

Results come in any order, and a task may run twice, even at the same moment: dask repeats the
work of a worker that it has lost. Each result is yielded once.

Dask is handed only bytes and `pickle.loads`. A function of ours would be imported as the task arrives, and a
worker that fails there shuts down without a word to the client.
"""

from __future__ import annotations

import os
import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from piecework.errors import PieceworkError
from piecework.extras import requires_extra
from piecework.version import __version__

P = TypeVar("P")
R = TypeVar("R")

CONNECT_SECONDS = 10
_SAME_RELEASE = "install the same version of piecework on every worker"

_unpickling = threading.Lock()
_latest: dict[str, Callable[[Any], Any]] = {}
"""On a worker: the tasks of the last few runs. A task holds a tokenizer, which is slow to rebuild."""


class ClusterError(PieceworkError):
    """A cluster could not be reached, or could not do the work."""


def on_cluster(
    task: Callable[[P], R], parts: Iterable[P], address: str
) -> Generator[tuple[int, R], None, None]:
    with requires_extra("cluster", "running on a scheduler"):
        import distributed
        from distributed.scheduler import NoWorkerError

    with _connect(address) as client:
        name = f"piecework-{os.urandom(8).hex()}"
        try:
            # Unlike scattered data, a computed result survives the loss of the workers that hold it.
            shared = client.submit(tuple, [pickle.dumps(task)], key=f"task-{name}")
            calls = [_Call(name, pickle.dumps(part)).pickled() for part in parts]
            keys = [(name, index) for index in range(len(calls))]
            futures = client.map(pickle.loads, calls, key=keys, buffers=shared)
            for future in distributed.as_completed(futures, loop=client.loop):
                result = future.result()
                future.release()  # or dask would do this part again if its worker were lost
                if isinstance(result, PieceworkError):
                    raise result
                yield future.key[1], result
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"one part of the input ended every worker of {address} that tried it; read the workers' "
                "logs, and give them more memory if they ran out, or raise dask's allowed-failures if they "
                "were preempted"
            ) from error
        except NoWorkerError as error:
            raise ClusterError(
                f"the scheduler at {address} had no workers for {error.timeout:g} seconds; start one with "
                f"'dask worker {address}', and run this again"
            ) from error
        except (CancelledError, OSError) as error:
            raise ClusterError(
                f"the scheduler at {address} went away or cancelled the work; start it, and run this again"
            ) from error
        except (ImportError, AttributeError, pickle.UnpicklingError) as error:
            raise ClusterError(
                f"the cluster at {address} cannot load the task ({error}); {_SAME_RELEASE}"
            ) from error


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    import asyncio
    import logging
    from importlib.metadata import version

    import distributed

    def is_news(record: logging.LogRecord) -> bool:
        """Closing a client that is trying to reconnect logs a traceback that adds nothing to our error."""
        return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)

    remedy = "give the address that 'dask scheduler' prints, as in tcp://127.0.0.1:8786"
    if not address.strip():  # dask would start a cluster of its own
        raise ClusterError(f"the scheduler's address is empty; {remedy}")
    try:
        # Asked first, because a client that meets another version can fail in any way, or hang.
        theirs = distributed.utils.LoopRunner().run_sync(_version_at, address)
        if theirs != (ours := version("distributed")):
            raise ClusterError(
                f"the scheduler at {address} runs version {theirs} of dask.distributed, but this machine has "
                f"{ours}; make them the same, as by 'pip install distributed=={theirs}'"
            )
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(f"no scheduler answers at {address}; {remedy}") from error
    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_news)
    try:
        yield client
    finally:
        client.close()
        logger.removeFilter(is_news)


async def _version_at(address: str) -> str:
    import asyncio

    import distributed

    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security, timeout=CONNECT_SECONDS) as scheduler:
        versions = await asyncio.wait_for(scheduler.versions(), CONNECT_SECONDS)
    return str(versions["packages"]["distributed"])


class _Call:
    """Loading its pickle calls `_run`. The task is that pickle's one buffer, so it is sent only once."""

    def __init__(self, name: str, part: bytes) -> None:
        self._arguments = (__version__, name, pickle.PickleBuffer(b""), part)

    def __reduce__(self) -> tuple[Any, ...]:
        return _run, self._arguments

    def pickled(self) -> bytes:
        return pickle.dumps(self, protocol=5, buffer_callback=lambda _: False)


def _run(release: str, name: str, task: bytes, part: bytes) -> Any:
    """On a worker. An expected failure is returned, so that dask logs no traceback for it."""
    if release != __version__:  # its IDs or its shards could differ
        return ClusterError(f"a worker has piecework {__version__}, but this is {release}; {_SAME_RELEASE}")
    try:
        with _unpickling:
            if name not in _latest:
                if len(_latest) >= 4:
                    del _latest[next(iter(_latest))]
                _latest[name] = pickle.loads(task)
            function = _latest[name]
        return function(pickle.loads(part))
    except PieceworkError as error:
        return error
    except OSError as error:  # the client would take it for a lost connection
        return ClusterError(f"a worker failed ({error}); mend that on its machine, and run this again")
