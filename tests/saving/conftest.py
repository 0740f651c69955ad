"""Every test saves into an empty folder of its own."""

import pytest


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Writers see only the Spec, so compiling each source would only cost time. The command's tests do.
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
