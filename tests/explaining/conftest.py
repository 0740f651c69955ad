from functools import cache

import pytest
from support.data import vocab_file

import piecework


@pytest.fixture(autouse=True)
def _in_python(monkeypatch):
    """A trace never uses a kernel, so there is nothing to compile."""
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")


@pytest.fixture(scope="package")
def real():
    return cache(lambda file: piecework.load(vocab_file(file)))
