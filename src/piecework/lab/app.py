"""The lab as an ASGI application."""

from __future__ import annotations

import mimetypes
import pkgutil
from importlib import import_module
from pathlib import Path

from fastapi import FastAPI
from starlette.routing import Match, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from piecework.lab import routes
from piecework.lab.errors import Failure, answer_failures
from piecework.lab.guards import API, Guard
from piecework.lab.registry import Registry
from piecework.lab.settings import LabOptions
from piecework.lab.store import Store
from piecework.lab.training_queue import TrainingQueue
from piecework.version import __version__

_STATIC = Path(__file__).with_name("static")
# The system's own table may be wrong, as on Windows, and a browser runs no module of another type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}


class _Lab(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """The guard goes outermost, so that even the answer to a crash has its headers."""
        return Guard(super().build_middleware_stack(), self.state.settings)


class _Page(Mount):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Left to match every path, it would also take a route's wrong method, and answer 404 to it."""
        return (Match.NONE, {}) if scope["path"].startswith(API) else super().matches(scope)


def create_app(settings: LabOptions | None = None) -> FastAPI:
    app = _Lab(
        title="Piecework lab",
        version=__version__,
        description="Spans count Unicode code points. No request can name a path on the server.",
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # both of FastAPI's pages load scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        responses={
            "4XX": {"model": Failure, "description": "The request was refused."},
            "5XX": {"model": Failure, "description": "A download failed, or the lab has hit a bug."},
        },
    )
    app.state.settings = settings = settings or LabOptions()
    app.state.registry, app.state.store = Registry(settings), Store(expires=settings.share)
    app.state.training_queue = TrainingQueue()
    answer_failures(app)
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(import_module(f"{routes.__name__}.{module.name}").router, prefix=API)
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.routes.append(
        _Page("/", StaticFiles(directory=_STATIC, packages=[("piecework.report", "static")], html=True))
    )
    return app
