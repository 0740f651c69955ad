"""How many threads are worth running: the cores that this process may use, within its cgroup's quota."""

import math
import os
from contextlib import suppress
from functools import cache


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, cgroup_quota() or cores)


@cache
def cgroup_quota(mount: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int | None:
    """The tightest limit on this process's group or any above it, in whole cores."""
    quotas = []
    for line in _text(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = group.strip("/").split("/")
        for depth in range(len(names) + 1):
            folder = os.path.join(mount, controllers, *names[:depth])
            version_1 = f"{_text(f'{folder}/cpu.cfs_quota_us')} {_text(f'{folder}/cpu.cfs_period_us')}"
            with suppress(ValueError):  # "max", or no such file
                allowed, period = map(int, (_text(f"{folder}/cpu.max") or version_1).split())
                if allowed > 0:
                    quotas.append(math.ceil(allowed / period))
    return min(quotas, default=None)


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
