"""Which kernel runs: the fastest that this processor has, unless `PIECEWORK_KERNEL` names one."""

import os

from piecework.errors import UnsupportedError


def usable_kernels() -> list[str]:
    """Fastest first."""
    from piecework.engine import _native

    return [classifier.name for classifier in _native.usable_classifiers()] + ["python"]


def kernel_name() -> str:
    forced = os.environ.get("PIECEWORK_KERNEL")
    if forced == "python":
        return forced
    usable = usable_kernels()
    if forced and forced not in usable:
        raise UnsupportedError(
            f"PIECEWORK_KERNEL={forced!r} does not run here; unset it, or use one of {', '.join(usable)}"
        )
    return forced or usable[0]
