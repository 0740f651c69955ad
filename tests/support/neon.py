"""A pytest plugin for `make arm`: refuse to run unless `neon` is the kernel in use, and test only it."""

import pytest


def pytest_sessionstart():
    from piecework.engine import kernel_name

    if (kernel := kernel_name()) != "neon":
        raise pytest.UsageError(f"the kernel in use is {kernel}, not neon")


def pytest_collection_modifyitems(config, items):
    """Emulation is slow, and `make test` runs the other kernels."""

    def on_neon(item):
        return not hasattr(item, "callspec") or item.callspec.params.get("kernel", "neon") == "neon"

    config.hook.pytest_deselected(items=[item for item in items if not on_neon(item)])
    items[:] = filter(on_neon, items)
