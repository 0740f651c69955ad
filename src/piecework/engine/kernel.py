"""Which kernel runs: the fastest that this processor has, unless `PIECEWORK_KERNEL` names one.

An install made with no C++ compiler has only `python`. That is said once in each process.
"""

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module

from piecework.errors import UnsupportedError

_REMEDY = (
    "install a C++20 compiler and Python's headers, then install Piecework again "
    "with pip's --force-reinstall --no-cache-dir"
)


@cache
def why_missing() -> str | None:
    """What is wrong with the kernels, as the rest of a sentence about them. None if they load."""
    try:
        import_module("piecework.engine._native")
    except ModuleNotFoundError:
        return "were not built"
    except ImportError as error:
        return f"do not load ({' '.join(str(error).split())})"
    return None


def usable_kernels() -> list[str]:
    """Fastest first."""
    if why_missing():
        return ["python"]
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


def require_kernels(purpose: str) -> None:
    """`purpose` is the subject of the message, as in "training"."""
    if reason := why_missing():
        raise UnsupportedError(f"{purpose} needs the C++ kernels, which {reason}; {_REMEDY}")


def slow_path() -> str | None:
    """The note for an install that lacks the kernels. Whoever asks for `python` by name needs none."""
    if os.environ.get("PIECEWORK_KERNEL") == "python" or not (reason := why_missing()):
        return None
    return f"this is the slow path, in pure Python, since the C++ kernels {reason}; for full speed, {_REMEDY}"


def _log(note: str) -> None:
    import logging

    logging.getLogger("piecework").warning("piecework: %s", note)


_tellers: list[Callable[[str], None]] = [_log]
"""Empty once the note has been given."""


def tell_slow_path_to(tell: Callable[[str], None]) -> None:
    """`note_slow_path` will call this, in place of the `piecework` logger."""
    _tellers[:] = [tell]


def note_slow_path() -> None:
    if note := slow_path():
        try:
            tell = _tellers.pop()
        except IndexError:
            return
        tell(note)
