"""Every failure as one JSON shape, with a message that can be shown as it is."""

from __future__ import annotations

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from piecework.errors import DownloadError, LimitError, NotFoundError, PieceworkError, Remedy, worded
from piecework.report.screen import Screen


class Failure(BaseModel):
    detail: str = Field(description="One line: the value, the rule and the remedy.")
    code: str = Field(
        description="invalid, too_large, not_found, needs_download, download_failed, forbidden, internal"
    )
    tokenizer: str | None = Field(default=None, description="With needs_download, the name to download.")


class ForbiddenError(PieceworkError):
    """The lab could do this, but was started not to."""


class NeedsDownloadError(PieceworkError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not on this machine yet; download it, or choose another tokenizer")
        self.name = name


_STATUSES = {
    LimitError: 413,
    NotFoundError: 404,
    NeedsDownloadError: 409,
    DownloadError: 502,
    ForbiddenError: 403,
}
_CODES = {403: "forbidden", 404: "not_found", 413: "too_large", 500: "internal", 502: "download_failed"}
_HEAD, _TAIL = 300, 600
_NOT_JSON = "the request is not valid JSON; send one JSON object in UTF-8"
_FIELDS = {
    "assume_output": "to include it, fill in “Assumed output”",
    "context": "fill in “Window”",
    "lowercase": "answer “Lower-cases”",
    "models": "choose a stand-in for it",
    "pattern": "fill in “Split pattern”",
    "price_in": "fill in “Price”",
    "price_in price_out": "type your own beside the model",
    "raw": "read it as “One text”",
}


def as_field(remedy: Remedy) -> str | None:
    """A remedy in the words of the page. None if the page has no field for it."""
    return _FIELDS.get(remedy.option)


def failure(status: int, detail: str, tokenizer: str | None = None) -> Response:
    code = "needs_download" if tokenizer else _CODES.get(status, "invalid")
    return JSONResponse({"detail": _one_line(detail), "code": code, "tokenizer": tokenizer}, status)


def _one_line(detail: str) -> str:
    """It may quote a line feed, a lone surrogate or pages of text. The rule and the remedy come last."""
    line = Screen().safe(detail)
    return line if len(line) <= _HEAD + _TAIL else f"{line[:_HEAD]}…{line[-_TAIL:]}"


def _explained(request: Request, error: HTTPException) -> str:
    """The framework's own refusals name no remedy."""
    if error.status_code == 400:
        return _NOT_JSON
    if error.status_code not in (404, 405):
        return error.detail
    asked = f"{request.method:.20} {request.scope['path']:.100}"
    return f"the lab has nothing at {asked}; {request.app.openapi_url} lists its routes"


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(PieceworkError)
    async def expected(_: Request, error: PieceworkError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        tokenizer = error.name if isinstance(error, NeedsDownloadError) else None
        return failure(status, worded(error.message, as_field), tokenizer)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        # A value that fits no member of a union fails each, and the one that got furthest was meant.
        first = max(error.errors(), key=lambda each: len(each["loc"]))
        if first["type"] == "json_invalid":
            return failure(422, _NOT_JSON)
        place = ".".join(map(str, first["loc"][1:])) or "the request"
        return failure(422, f"{place:.100}: {first['msg']:.300}")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        response = failure(error.status_code, _explained(request, error))
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return failure(500, "the lab has hit a bug; the terminal that runs it shows the details")
