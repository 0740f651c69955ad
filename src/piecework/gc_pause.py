"""Building a vocabulary makes many tuples and no cycles, which Python would search again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    # Were it switched off regardless, one thread could do so just after another had restored it, for good.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
