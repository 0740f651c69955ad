"""Fuzz targets, and what runs them. docs/fuzzing.md describes both.

A case is a JSON value that holds everything needed to repeat it. A target is a module with three functions:
`seed(rng)` makes a sound case, `mutate(case, mutator)` changes one in place, and `check(case)` raises if
Piecework gives neither the right result nor a `PieceworkError`. It returns `REFUSED` after the latter.
"""

import json
from importlib import import_module
from types import ModuleType
from typing import Any

Case = dict[str, Any]

TARGETS = ("files", "cache", "records", "patterns", "kernels", "threads")
REFUSED = "refused"


def target(name: str) -> ModuleType:
    return import_module(f"fuzz.targets.{name}")


def dumps(case: Case) -> bytes:
    """Surrogates stay raw, because JSON's escapes would join two halves into one character."""
    return json.dumps(case, ensure_ascii=False).encode("utf-8", "surrogatepass")


def loads(data: bytes) -> Case:
    return json.loads(data.decode("utf-8", "surrogatepass"))
