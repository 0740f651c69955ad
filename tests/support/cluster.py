"""A real dask scheduler and its workers, each a process that listens on 127.0.0.1 alone and serves no HTTP.

Run as a script, this is one of those processes. It ends when its standard input closes.
"""

import asyncio
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from typing import NamedTuple


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@contextmanager
def cluster(folder, workers=2, first=""):
    """The processes work in `folder`, so a path that is relative to the test's means nothing to them.

    `first` is Python that each runs as it starts.
    """
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-P", __file__, first, *arguments],
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            stack.callback(process.kill)
            return process

        scheduler = start()
        address = scheduler.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        started = [start(address) for _ in range(workers)]
        for worker in started:
            assert worker.stdout.readline().startswith("tcp://127.0.0.1:")
        yield Cluster(address, scheduler, started)


async def _serve(address=None):
    from distributed import Scheduler, Worker

    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if address is None:
        node = Scheduler(port=0, **options)
    else:
        node = Worker(address, nthreads=1, memory_limit=0, local_directory=os.getcwd(), **options)
    async with node:
        node.http_server.stop()
        print(node.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    exec(sys.argv[1])
    asyncio.run(_serve(*sys.argv[2:]))
