"""A decorator that spares short calls the cost of entering a Python function."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

from piecework.engine.kernel import why_missing

Method = TypeVar("Method", bound=Callable[..., Any])


def fast_path(attribute: str) -> Callable[[Method], Method]:
    """A call with one argument tries the instance's `attribute`, and the method if that gives None."""

    def decorate(method: Method) -> Method:
        if why_missing():
            return method
        from piecework.engine import _native

        return cast(Method, update_wrapper(_native.fast_path(method, attribute), method))

    return decorate
