"""Lets the parts of one compilation share what they derive from a Spec, which is too large to hash."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_results: ContextVar[dict[object, Any] | None] = ContextVar("shared results", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Within another, it shares that one's results."""
    results = _results.get()
    outer = _results.set({} if results is None else results)
    try:
        yield
    finally:
        _results.reset(outer)


def shared(derive: Callable[P, T]) -> Callable[P, T]:
    """Within `sharing`, it runs once for the very same arguments. So do not change what it returns."""

    @wraps(derive)
    def remembering(*arguments: P.args, **named: P.kwargs) -> T:
        if (results := _results.get()) is None:
            return derive(*arguments, **named)
        key = (derive, *map(id, (*arguments, *named.values())), *named)
        if key not in results:  # holding the arguments keeps other objects from getting their `id`
            results[key] = derive(*arguments, **named), arguments, named
        result: T = results[key][0]
        return result

    return remembering
