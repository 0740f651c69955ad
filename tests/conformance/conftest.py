"""Runs each conformance test for each chosen row of the table, one row at a time."""

import pytest
from support.data import DATA

import piecework
from conformance.inputs import INPUTS, QUICK
from conformance.table import QUICK_ROWS, ROWS


def pytest_addoption(parser):
    group = parser.getgroup("conformance")
    group.addoption("--full", action="store_true", help="every row and input, and many more random texts")
    group.addoption("--tokenizers", default="", help=f"only these, of {','.join(ROWS)}")
    group.addoption("--inputs", default="", help=f"only these bulk inputs, of {','.join(INPUTS)}")


def pytest_configure(config):
    _chosen(config, "tokenizers", ROWS, ROWS)
    _chosen(config, "inputs", INPUTS, INPUTS)


def _chosen(config, option, known, default):
    names = [name for name in config.getoption(option, "").split(",") if name]
    if unknown := [name for name in names if name not in known]:
        raise pytest.UsageError(f"--{option} has no {unknown[0]!r}; choose from {','.join(known)}")
    return names or list(default)


def pytest_generate_tests(metafunc):
    config = metafunc.config
    if "row" in metafunc.fixturenames:
        # Loading dominates, so each row stays on one worker and is loaded once.
        names = _chosen(config, "tokenizers", ROWS, ROWS if config.getoption("full", False) else QUICK_ROWS)
        rows = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names]
        metafunc.parametrize("row", rows, indirect=True, scope="session")
    if "input_name" in metafunc.fixturenames:
        default = INPUTS if config.getoption("full", False) else QUICK
        metafunc.parametrize("input_name", _chosen(config, "inputs", INPUTS, default))


@pytest.fixture(scope="session")
def full(pytestconfig):
    return pytestconfig.getoption("full", False)


@pytest.fixture(scope="session")
def row(request):
    return ROWS[request.param]


@pytest.fixture(scope="session")
def reference(row):
    return row.reference()


@pytest.fixture(scope="session")
def loaded(row):
    """The row's tokenizers so far, by kernel. Tests share them, so their piece caches are tested warm too."""
    return {}


@pytest.fixture
def tokenizer(row, reference, loaded, kernel, monkeypatch):
    if kernel not in loaded:
        monkeypatch.setenv("PIECEWORK_PATH", str(DATA.root / "vocab"))
        loaded[kernel] = piecework.load(row.source(), offline=True)
    return loaded[kernel]
