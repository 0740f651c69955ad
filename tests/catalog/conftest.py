"""Every catalog test starts with empty caches, and with loopback servers in place of OpenAI and the hub."""

import socket
import time
from types import SimpleNamespace

import pytest
from support.hub import Host, Hub, use_hub


@pytest.fixture(autouse=True)
def _retries_do_not_wait(monkeypatch):
    hasty = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})
    for module in ("huggingface_hub.utils._http", "huggingface_hub.file_download"):
        monkeypatch.setattr(f"{module}.time", hasty)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Our cache folder. The working folder is an empty one beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PIECEWORK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    monkeypatch.delenv("PIECEWORK_TIMEOUT", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def cached_files(cache):
    return lambda: sorted(path.name for path in cache.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def openai_host(monkeypatch):
    host = Host()
    monkeypatch.setenv("PIECEWORK_OPENAI_URL", host.url)
    yield host
    host.close()


@pytest.fixture
def point_hub_at(monkeypatch, tmp_path):
    return lambda url: use_hub(monkeypatch, url, tmp_path / "huggingface")


@pytest.fixture(autouse=True)
def hub(point_hub_at):
    host = Hub()
    point_hub_at(host.url)
    yield host
    host.close()


@pytest.fixture
def dead_url():
    """A port of our own that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.fixture
def full_disk(monkeypatch):
    """Call it with the number of files that may still be written."""

    def fill(room=0):
        left = iter(range(room))

        def fsync(_):
            if next(left, None) is None:
                raise OSError(28, "No space left on device")

        monkeypatch.setattr("os.fsync", fsync)

    return fill
