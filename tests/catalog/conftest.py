"""Every catalog test starts with empty caches, and with loopback servers in place of OpenAI and the hub."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from huggingface_hub import constants


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server.host
        host.requests.append(unquote(self.path))
        host.headers.append(self.headers)
        if host.silent:
            host.closing.wait()
            return
        status, headers, body = host.answer(unquote(self.path))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.path.endswith(host.cut_short) else body)

    def log_message(self, *_):
        pass


class Host:
    """Serves `files` by path. `answers` holds whole replies, and paths that end in `cut_short` break off."""

    def __init__(self):
        self.files, self.answers, self.requests, self.headers = {}, {}, [], []
        self.cut_short = ()
        self.silent = False
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.host = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def answer(self, path):
        if path in self.answers:
            return self.answers[path]
        return (200, {}, self.files[path]) if path in self.files else self.refusal(path)

    def refusal(self, path):
        return 404, {}, b""

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Hub(Host):
    """Refuses with the hub's own statuses and error codes."""

    def publish(self, repo, files, revision="main"):
        self.files.update({f"/{repo}/resolve/{revision}/{name}": data for name, data in files.items()})

    def refusal(self, path):
        repo, _, rest = path.partition("/resolve/")
        if not any(known.startswith(f"{repo}/resolve/") for known in self.files):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if not any(known.startswith(f"{repo}/resolve/{rest.split('/')[0]}/") for known in self.files):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        return 404, {"X-Error-Code": "EntryNotFound"}, b""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Our cache folder. The working folder is an empty one beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PIECEWORK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "huggingface"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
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
def point_hub_at(monkeypatch):
    def point(url):
        # huggingface_hub read its environment when it was imported; the variable is for child processes.
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    return point


@pytest.fixture(autouse=True)
def hub(monkeypatch, point_hub_at):
    host = Hub()
    point_hub_at(host.url)
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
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
