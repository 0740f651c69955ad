"""Ask the Hugging Face hub for the files of one repository.

huggingface_hub supplies the URLs, the log-in, the connection and the meaning of each refusal. The transfer is
ours: `hf_hub_download` retries a dead host for minutes, and its time-outs cannot be set for one call.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from piecework.catalog import hub_errors, transfer
from piecework.errors import DownloadError, PieceworkError
from piecework.formats.kinds import MAX_FILE_BYTES
from piecework.version import __version__

_PATIENCE_SECONDS = 10
_HUB_ORIGINS = ("https://huggingface.co", "https://hf.co")
"""A mirror may redirect to these, and then the token goes along. It follows no other redirect elsewhere."""


class Repository:
    """Every file comes from the commit of the first, even if the branch moves meanwhile."""

    def __init__(self, repo: str, revision: str | None) -> None:
        self.repo, self.revision = repo, revision
        self.label = hub_errors.label(repo, revision)
        self._commit: str | None = None

    def read(self, name: str) -> bytes | None:
        """None if the repository has no such file."""
        with self.open(name) as reply:
            if reply is None:
                return None
            # A compressed reply's length is not the file's.
            length = None if "Content-Encoding" in reply.headers else reply.headers.get("Content-Length")
            chunks = reply.iter_bytes(transfer.CHUNK_BYTES)
            total = int(length) if length else None
            try:
                return transfer.collect(
                    chunks, f"{self.repo}/{name}", total_bytes=total, max_bytes=MAX_FILE_BYTES
                )
            except DownloadError as error:
                raise hub_errors.explain(error, self.repo, self.revision) from error

    @contextmanager
    def open(self, name: str, headers: dict[str, str] | None = None) -> Iterator[Any]:
        """The streamed reply, or None if there is no such file. A range past its end has the status 416."""
        try:
            replies = self._ask(name, self.revision, headers or {})
            commit = next(filter(None, (each.headers.get("X-Repo-Commit") for each in replies)), None)
            self._commit = self._commit or commit
            if has_moved := commit not in (None, self._commit):
                replies[-1].close()
                replies = self._ask(name, self._commit, headers or {})
            with closing(replies[-1]) as reply:
                # Some mirrors send a bare 404 for a missing file. A file store's is a failure.
                is_direct = not has_moved and _origin(reply.url) == _origin(replies[0].url)
                code = reply.headers.get("X-Error-Code", "EntryNotFound" if is_direct else None)
                if reply.status_code == 404 and code == "EntryNotFound":
                    reply.read()  # so that the connection serves again
                    yield None
                else:
                    self._check(reply)
                    yield reply
        except PieceworkError:
            raise
        except (
            Exception
        ) as error:  # its HTTP library, and so the base of its errors, differs between versions
            raise hub_errors.explain(error, self.repo, self.revision) from error

    def _ask(self, name: str, revision: str | None, headers: dict[str, str]) -> list[Any]:
        """Any redirects, and then the reply, which is still open."""
        from huggingface_hub import get_session, hf_hub_url

        session, own = get_session(), self._own_headers()
        url = hf_hub_url(self.repo, name, revision=revision)
        timeout = transfer.patience(_PATIENCE_SECONDS)
        request: Any = session.build_request("GET", url, headers=own | headers, timeout=timeout)
        replies = []
        while True:
            replies.append(reply := session.send(request, stream=True, follow_redirects=False))
            if (request := reply.next_request) is None or len(replies) > session.max_redirects:
                return replies
            with closing(reply):
                reply.read()
            if "authorization" in own and _origin(request.url) in _HUB_ORIGINS:
                request.headers["authorization"] = own["authorization"]

    def _own_headers(self) -> dict[str, str]:
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        try:
            headers = build_hf_headers(library_name="piecework", library_version=__version__)
        except Exception as error:  # an unreadable token file, or a failed exchange in CI
            raise self._bad_token(transfer.cause_of(error)) from error
        # The HTTP library would refuse it too, in words that show the token.
        if not all(" " <= letter <= "~" for letter in headers.get("authorization", "")):
            raise self._bad_token("it has a character that no token has")
        return headers

    def _bad_token(self, cause: str) -> DownloadError:
        return DownloadError(
            f"cannot download {self.label} with your token for the hub ({cause}); {hub_errors.LOG_IN}"
        )

    def _check(self, reply: Any) -> None:
        from huggingface_hub.utils import hf_raise_for_status  # type: ignore[attr-defined]

        if reply.status_code not in ((206, 416, 200) if "Range" in reply.request.headers else (200,)):
            hf_raise_for_status(reply)
            # That lets a redirect pass, whose body is not the file.
            raise hub_errors.refusal(reply, self.repo, self.revision)


def _origin(url: Any) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
