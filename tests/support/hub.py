"""Servers on loopback that stand in for the Hugging Face hub and for OpenAI's host."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server.host, unquote(urlsplit(self.path).path)
        host.requests.append((self.command, path))
        host.headers.append(self.headers)
        if host.silent:
            host.closing.wait()
            return
        fault = host.next_fault(self.command, path)
        status, headers, body = fault if isinstance(fault, tuple) else host.answer(path)
        if status == 200 and host.serves_ranges and (wanted := self.headers["Range"]):
            first, last = wanted.removeprefix("bytes=").split("-")
            size, body = len(body), body[int(first) : int(last or len(body)) + 1]
            status, headers = (
                206 if body else 416,
                headers | {"Content-Range": f"bytes {first}-{last}/{size}"},
            )
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            host.sent += len(body)
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Host:
    """Serves `files` by path."""

    def __init__(self):
        self.files, self.requests, self.headers, self._faults = {}, [], [], []
        self.silent, self.serves_ranges, self.sent = False, True, 0
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.host = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def fail(self, ending, fault, *, methods=("HEAD", "GET"), times=1000):
        """Meet paths with this `ending` with a whole reply, or with "cut", which breaks one off."""
        self._faults += [(ending, ("GET",) if fault == "cut" else methods, fault)] * times

    def next_fault(self, method, path):
        for at, (ending, methods, _) in enumerate(self._faults):
            if path.endswith(ending) and method in methods:
                return self._faults.pop(at)[2]
        return None

    def mend(self):
        """Whether any fault was still to come."""
        left, self._faults = self._faults, []
        return bool(left)

    def answer(self, path):
        return (200, {}, self.files[path]) if path in self.files else (404, {}, b"")

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class Hub(Host):
    """Refuses with the hub's own statuses and error codes, or as a mirror does, with a bare 404."""

    def __init__(self):
        super().__init__()
        self.is_mirror, self._revisions = False, {}

    def publish(self, repo, files, revision="main"):
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self._revisions.setdefault(repo, {}).update(dict.fromkeys((revision, commit), (commit, files)))
        return commit

    def answer(self, path):
        if path.startswith("/api/models/"):
            return self._listing(path.removeprefix("/api/models/"))
        repo, _, rest = path[1:].partition("/resolve/")
        if repo not in self._revisions:
            return self._refusal(401, "RepoNotFound")
        for revision, (commit, files) in self._revisions[repo].items():
            if rest.startswith(f"{revision}/"):
                if (data := files.get(rest[len(revision) + 1 :])) is None:
                    return self._refusal(404, "EntryNotFound", {"X-Repo-Commit": commit})
                return 200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(data).hexdigest()}"'}, data
        return self._refusal(404, "RevisionNotFound")

    def _refusal(self, status, code, headers=()):
        return (404, {}, b"") if self.is_mirror else (status, {"X-Error-Code": code, **dict(headers)}, b"")

    def _listing(self, path):
        owner, name, *rest = path.split("/")
        commit, files = self._revisions[f"{owner}/{name}"][rest[1] if rest else "main"]
        if rest[2:]:
            return self._refusal(404, "EntryNotFound")
        tree = [{"type": "file", "path": file, "size": len(files[file]), "oid": "0" * 40} for file in files]
        about = {"id": f"{owner}/{name}", "sha": commit}
        return 200, {}, json.dumps(tree if rest[:1] == ["tree"] else about).encode()


def use_hub(monkeypatch, url, cache):
    """huggingface_hub read its environment when it was imported; the variables are for child processes."""
    variables = {
        "HF_ENDPOINT": url,
        "HF_HUB_CACHE": str(cache),
        "HF_TOKEN": "hf_made_up",
        "no_proxy": "127.0.0.1",
    }
    for name, value in (variables | {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}).items():
        monkeypatch.setenv(name, value)
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(cache),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
