"""Fetching on demand, against a hub on loopback and a folder of wheels."""

import os
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.data import DataFolder

MERGES = b"#version: 0.2\na b\n"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        found = self.path == "/openai-community/gpt2/resolve/main/merges.txt"
        self.send_response(200 if found else 404)
        self.send_header("Content-Length", str(len(MERGES) if found else 0))
        self.send_header("ETag", '"1"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            self.server.downloads += 1
            self.wfile.write(MERGES)

    def log_message(self, *arguments):
        """Keep the request log out of the test's output."""


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.downloads = 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def folder(tmp_path, hub_url=None):
    """An empty data folder. Without `hub_url` its hub refuses connections; pip sees only `tmp_path`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "PIP_"))}
    environment |= {
        "HF_ENDPOINT": hub_url or os.environ["PIECEWORK_OPENAI_URL"],
        "HF_HOME": str(tmp_path / "hub-home"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path),
        "no_proxy": "127.0.0.1",
    }
    return DataFolder(tmp_path / "data", environment)


def contents(data):
    files = (path.relative_to(data.root) for path in data.root.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in files if path.parts[0] != "locks")


def test_processes_that_want_one_file_download_only_it_and_only_once(tmp_path, hub):
    data = folder(tmp_path, hub.url)
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(data.part, ["vocab/gpt2/merges.txt"] * 3))
    assert [path.read_bytes() for path in paths] == [MERGES] * 3
    assert hub.downloads == 1
    assert contents(data) == ["vocab/gpt2/merges.txt"]


def test_a_file_is_taken_from_its_wheel(tmp_path):
    with zipfile.ZipFile(tmp_path / "dashscope-2.0.2-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dashscope/resources/qwen.tiktoken", "YQ== 0\n")
        wheel.writestr("dashscope-2.0.2.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr(
            "dashscope-2.0.2.dist-info/METADATA", "Metadata-Version: 2.1\nName: dashscope\nVersion: 2.0.2\n"
        )
    data = folder(tmp_path)
    assert data.part("vocab/qwen.tiktoken").read_text() == "YQ== 0\n"
    assert contents(data) == ["vocab/qwen.tiktoken"]


@pytest.mark.parametrize(
    ("name", "reason"), [("gpt2/merges.txt", "the hub is out of reach"), ("qwen.tiktoken", "dashscope")]
)
def test_offline_skips_and_says_why(tmp_path, name, reason):
    data = folder(tmp_path)
    with pytest.raises(pytest.skip.Exception, match=f"{name} is not in .*{reason}"):
        data.part(f"vocab/{name}")
    assert contents(data) == []


@pytest.mark.parametrize(("name", "reason"), [("gpt2/vocab.json", "hub refuses"), ("gtp2", "no part named")])
def test_a_file_that_does_not_exist_is_a_failure_and_no_skip(tmp_path, hub, name, reason):
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match=reason) as caught:
        folder(tmp_path, hub.url).part(f"vocab/{name}")
    assert caught.type is pytest.fail.Exception
