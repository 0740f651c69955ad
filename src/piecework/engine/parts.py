"""Native objects as data, so that they can be stored: a `Part` is a class in `_native` and its arguments."""

from __future__ import annotations

from typing import Any

from piecework.engine import _native


class Part:
    """An argument is a number, a flag, None, bytes, another part, or a list of these."""

    __slots__ = ("arguments", "kind")

    def __init__(self, kind: str, *arguments: object) -> None:
        self.kind = kind
        self.arguments = list(arguments)


CLASSIFIER = Part("Classifier")
"""Stands for whichever kernel runs, so that stored tables serve them all."""


class Assembler:
    """Builds each part once, however many others use it."""

    def __init__(self, kernel: str = "portable") -> None:
        self._classifier = next(each for each in _native.usable_classifiers() if each.name == kernel)
        self._built: dict[Part, object] = {}

    def build(self, value: object) -> Any:
        if isinstance(value, list):
            return list(map(self.build, value))
        if not isinstance(value, Part):
            return value
        if value.kind == CLASSIFIER.kind:
            return self._classifier
        if value not in self._built:
            self._built[value] = getattr(_native, value.kind)(*map(self.build, value.arguments))
        return self._built[value]
