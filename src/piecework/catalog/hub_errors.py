"""What each of the hub's refusals means, as one line with a remedy."""

import os
import re
from typing import Any

from piecework.catalog import hub_cache, transfer
from piecework.errors import DownloadError, NotFoundError, PieceworkError

LOG_IN = "run `hf auth login` or set HF_TOKEN"

_BAD_TOKEN = "Invalid credentials in Authorization header"


class NoRepositoryError(NotFoundError):
    """The hub has no such repository, or hides it from this user."""


class UnreachableError(DownloadError):
    """The hub gave no whole answer, so another repository would fare no better."""


class SwitchedOffError(UnreachableError):
    """Nothing was asked, for this `reason`."""

    reason = "downloads are off"


def label(repo: str, revision: str | None) -> str:
    return f"{repo} at {revision}" if revision else repo


def switched_off(repo: str, revision: str | None, reason: str = SwitchedOffError.reason) -> SwitchedOffError:
    command = f"piecework fetch {repo}" + (f" --revision {revision}" if revision else "")
    error = SwitchedOffError(
        f"{label(repo, revision)} has not been fetched, and {reason}; run `{command}` while online"
    )
    error.reason = reason
    return error


def explain(error: Exception, repo: str, revision: str | None) -> PieceworkError:
    """For anything that huggingface_hub or its HTTP library raises."""
    from huggingface_hub import constants, errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        is_legacy = os.environ.get("TRANSFORMERS_OFFLINE") and not os.environ.get("HF_HUB_OFFLINE")
        variable = "TRANSFORMERS_OFFLINE" if is_legacy else "HF_HUB_OFFLINE"
        return switched_off(repo, revision, f"{variable} is set")
    if isinstance(error, errors.GatedRepoError):  # a kind of the next
        is_logged_in = error.response.status_code == 403
        then = (
            "with the account of your token, and wait for any approval" if is_logged_in else f"then {LOG_IN}"
        )
        return DownloadError(f"{repo} is gated; accept its terms at {constants.ENDPOINT}/{repo}, {then}")
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return NoRepositoryError(
            f"{repo!r} is neither a local path nor a repository on the hub; check the spelling, "
            f"or if it is private, {LOG_IN}"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return NotFoundError(
            f"{repo} has no revision {revision or hub_cache.MAIN!r}; pass a branch, tag or commit of it"
        )
    if isinstance(error, errors.DisabledRepoError):
        return DownloadError(f"{repo} has been disabled on the hub; pass the path of a copy")
    if isinstance(error, errors.HfHubHTTPError):
        return refusal(error.response, repo, revision)
    return UnreachableError(
        f"cannot download {label(repo, revision)} from {constants.ENDPOINT} ({transfer.cause_of(error)}); "
        "check the connection, or pass the path of a copy"
    )


def refusal(reply: Any, repo: str, revision: str | None) -> DownloadError:
    """For a status that has no meaning of its own. It quotes the hub, which may say what a token lacks."""
    said = " ".join(reply.headers.get("X-Error-Message", "").split())
    quoted = f": {said[:200]!r}" if said else ""
    return DownloadError(
        f"cannot download {label(repo, revision)} (the hub answered HTTP {reply.status_code}{quoted}); "
        + _remedy(reply, said)
    )


def _remedy(reply: Any, said: str) -> str:
    if said == _BAD_TOKEN:  # which shuts out public repositories too
        return "your token is wrong or has expired, so replace or unset HF_TOKEN, or run `hf auth login`"
    if reply.status_code in (401, 403):
        return f"check the name and your access, and {LOG_IN}"
    if reply.status_code == 402:
        return "your account has used up its downloads, so raise its allowance or pass the path of a copy"
    if reply.status_code == 429:
        reset = re.search(r"\br\s*=\s*0\s*;\s*t\s*=\s*(\d+)", reply.headers.get("RateLimit", ""))
        seconds = reset[1] if reset else reply.headers.get("Retry-After", "")
        when = f"in {seconds} seconds" if seconds.isdecimal() else "later"
        higher = "" if "authorization" in reply.request.headers else f", or for a higher limit {LOG_IN}"
        return f"there were too many requests, so try again {when}{higher}"
    return "try again later"
