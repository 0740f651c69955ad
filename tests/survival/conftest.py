"""Each test runs in a folder that holds the inputs of `support.commands`, with no network."""

import shutil

import pytest
from support.commands import lay_out


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    lay_out(folder := tmp_path_factory.mktemp("inputs"))
    return folder


@pytest.fixture(autouse=True)
def _surroundings(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
