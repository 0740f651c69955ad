"""A language model behind an OpenAI-compatible address that the user has named."""

from __future__ import annotations

import http.client
import json
import os
import re
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from piecework.catalog.transfer import cause_of
from piecework.errors import InputError, PieceworkError, Remedy

KEY_VARIABLE = "PIECEWORK_LLM_KEY"
TIMEOUT_SECONDS = 30
REPLY_BYTES = 1_000_000
CALLS_AT_ONCE = 8
"""So that a slow endpoint cannot hold all of a shared lab's threads."""
_ROUTE = "/chat/completions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CHECK_URL, _CHECK_MODEL = Remedy("check", "llm_url"), Remedy("check", "llm_model")
_REMEDIES = {
    **dict.fromkeys(range(300, 400), (Remedy("give the final address as", "llm_url"),)),
    400: (_CHECK_MODEL,),
    **dict.fromkeys((401, 403), (Remedy(f"check the key in {KEY_VARIABLE}"),)),
    404: (_CHECK_URL, _CHECK_MODEL),
    429: (Remedy("wait, or check the account's quota"),),
}


class EndpointError(PieceworkError):
    """The message quotes neither the address nor the reply: either may hold a key, and visitors see it."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The question and the key go only where the user said."""

    def redirect_request(self, *_: object) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    """The API's base, such as `http://localhost:8080/v1`, or the whole address of its chat route."""
    model: str | None = None
    timeout: float = TIMEOUT_SECONDS
    _calls: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(CALLS_AT_ONCE), init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_web = False
        if is_web and parts.username is not None:
            raise InputError(
                "the endpoint's address cannot hold a name or password", f"put the key in {KEY_VARIABLE}"
            )
        if not is_web or not re.fullmatch("[!-~]+", self.url):
            raise InputError(
                f"{self.url!r:.100} is not a web address",
                Remedy("give one, as in", "llm_url", "http://localhost:8080/v1"),
            )
        if not 0 < self.timeout <= 3600:
            raise InputError(
                f"a time-out of {self.timeout:g} is out of range",
                Remedy("give up to 3600 seconds, over 0, as", "llm_timeout"),
            )

    def complete(self, instructions: str, message: str) -> str:
        """The model's reply, or an `EndpointError`."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
        body = {"messages": messages} | ({"model": self.model} if self.model else {})
        if not self._calls.acquire(blocking=False):
            raise EndpointError("the model is busy with other questions; ask again in a moment")
        try:
            return _content(self._post(json.dumps(body).encode()))
        except urllib.error.HTTPError as error:
            error.close()
            problem = f"the endpoint answered HTTP {error.code}" + ", and redirects are not followed" * (
                error.code < 400
            )
            raise EndpointError(problem, *_REMEDIES.get(error.code, ["try again later"])) from error
        except http.client.HTTPException as error:
            raise EndpointError("the endpoint did not give a whole HTTP reply", _CHECK_URL) from error
        except (OSError, ValueError) as error:
            if isinstance(getattr(error, "reason", error), TimeoutError):
                late = f"the endpoint did not answer within {self.timeout:g} s"
                raise EndpointError(late, Remedy("raise", "llm_timeout")) from error
            raise EndpointError(f"the endpoint could not be reached ({cause_of(error)})") from error
        finally:
            self._calls.release()

    def _post(self, body: bytes) -> bytes:
        parts = urlsplit(self.url)
        path = (parts.path.rstrip("/") or "/v1").removesuffix(_ROUTE) + _ROUTE
        request = urllib.request.Request(parts._replace(path=path).geturl(), body, _headers())
        proxies = urllib.request.ProxyHandler({} if parts.hostname in _LOOPBACK else None)
        deadline = time.monotonic() + self.timeout
        reply = bytearray()
        with urllib.request.build_opener(proxies, _NoRedirects).open(request, timeout=self.timeout) as source:
            while chunk := source.read1(65_536):
                reply += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(reply) > REPLY_BYTES:
                    raise EndpointError(f"the endpoint's reply is over {REPLY_BYTES:,} bytes", _CHECK_URL)
        return bytes(reply)


def _headers() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch("[ -~]*", key):
        raise EndpointError(f"{KEY_VARIABLE} is not one line of ASCII; set it to the key alone")
    headers = {"Content-Type": "application/json", "User-Agent": "piecework"}
    return headers | ({"Authorization": f"Bearer {key}"} if key else {})


def _content(reply: bytes) -> str:
    try:
        choice = json.loads(reply)["choices"][0]
        content = choice["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise EndpointError("the endpoint's reply is not a chat completion", _CHECK_URL) from error
    if choice.get("finish_reason") in ("length", "content_filter"):
        raise EndpointError("the endpoint cut the answer short; ask again")
    return content if isinstance(content, str) else ""
