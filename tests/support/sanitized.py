"""A pytest plugin for `make sanitize`: refuse to run unless the module that loads has both sanitizers."""

from pathlib import Path

import pytest

HOOKS = {"ASan": b"__asan_report_load", "UBSan": b"__ubsan_handle_"}


def pytest_sessionstart():
    from piecework.engine import _native

    binary = Path(_native.__file__).read_bytes()
    if missing := [name for name, hook in HOOKS.items() if hook not in binary]:
        raise pytest.UsageError(f"{_native.__file__} was built without {' and '.join(missing)}")
